#include "supervisor/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "supervisor/supervisor.h"

enum { REQUEST_MAX = 512, REPLY_MAX = 8 << 20, PATIENCE_SECONDS = 3 };

/* A socket's path is limited to 108 bytes, so it goes through a descriptor of the folder. */
static int reach(const struct places *places, const char *run, bool serving)
{
    auto_close int folder = open(places->runs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (folder < 0 || fd < 0)
        return FAILED;
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, run);
    const struct sockaddr *any = (struct sockaddr *)&address;
    if (serving ? bind(fd, any, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0
                : connect(fd, any, sizeof address) < 0)
        return FAILED;
    return take_fd(&fd);
}

static void be_impatient(int fd)
{
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

static void write_reply(struct supervisor *supervisor, const char *request, struct buffer *reply)
{
    const struct launch *launch = supervisor->launch;
    const char *host = text_after(request, "allow ");
    if (host) {
        buffer_add_text(reply, "{\"error\":");
        buffer_add_json(reply, supervisor->started ? network_grant(supervisor, host, 0, "user")
                                                   : "it is still starting");
    } else {
        buffer_printf(reply, "{\"run\":\"%s\",\"pid\":%d,\"project\":", launch->places.run,
                      getpid());
        buffer_add_json(reply, launch->places.project);
        buffer_add_text(reply, ",\"command\":");
        buffer_add_json_list(reply, launch->command);
        buffer_add_text(reply, ",\"refused\":");
        refusals_write_json(reply, &supervisor->refusals);
    }
    buffer_add_text(reply, "}");
}

/* A sandbox with other XDG folders may see this socket, but its namespace gives it away. */
static bool is_the_user(int client)
{
    auto_arena struct arena scratch = {0};
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == getuid() &&
           text_equal(
               host_link_text(&scratch, "/proc/self/ns/user"),
               host_link_text(&scratch, arena_printf(&scratch, "/proc/%d/ns/user", peer.pid)));
}

static void serve(struct watcher *watcher, uint32_t events)
{
    (void)events;
    auto_close int client = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0 || !is_the_user(client))
        return;
    be_impatient(client);
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer reply = {0};
    char *request = NULL;
    if (file_read_fd(&scratch, client, REQUEST_MAX, &request, NULL) < 0)
        return;
    write_reply(OWNER(watcher, struct supervisor, control), request, &reply);
    send(client, reply.bytes, reply.size, MSG_NOSIGNAL);
}

void control_open(struct supervisor *supervisor)
{
    const struct places *places = &supervisor->launch->places;
    errno = -folder_make(places->runs);
    supervisor->control = (struct watcher){errno ? -1 : reach(places, places->run, true), serve};
    if ((supervisor->control.fd < 0 ||
         loop_watch(&supervisor->loop, &supervisor->control, EPOLLIN) < 0) &&
        launch_shows(supervisor->launch, HUTCH_NOTE))
        report(errno, "`hutch allow` cannot reach this run: make a socket in %s", places->runs);
}

void control_close(struct supervisor *supervisor)
{
    const struct places *places = &supervisor->launch->places;
    if (supervisor->control.fd >= 0)
        unlink(path_join(&supervisor->launch->arena, places->runs, places->run));
    loop_close(&supervisor->loop, &supervisor->control);
}

struct json *control_ask(struct arena *arena, const struct places *places, const char *run,
                         const char *request)
{
    auto_close int fd = reach(places, run, false);
    if (fd < 0) {
        /* A supervisor that was killed leaves its socket behind. */
        if (errno == ECONNREFUSED)
            unlink(path_join(arena, places->runs, run));
        return NULL;
    }
    be_impatient(fd);
    char *reply = NULL;
    size_t size = 0;
    struct json_error error;
    if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0 || shutdown(fd, SHUT_WR) < 0 ||
        file_read_fd(arena, fd, REPLY_MAX, &reply, &size) < 0) {
        say("the run %s does not answer; is it stopped?", run);
        return NULL;
    }
    return json_parse(arena, reply, size, &error);
}
