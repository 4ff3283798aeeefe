#include "supervisor/control.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/report.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/links.h"
#include "helpers/path.h"

enum { REQUEST_MAX = 16384, REPLY_MAX = 8 << 20, PATIENCE_SECONDS = 3 };

/* A socket's path is limited to 108 bytes, so it goes through a descriptor of the folder. */
static int reach(const struct places *places, const char *run, bool serving)
{
    auto_close int folder = open(places->runs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (folder < 0 || fd < 0)
        return -errno;
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, run);
    const struct sockaddr *any = (struct sockaddr *)&address;
    if (serving ? bind(fd, any, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0
                : connect(fd, any, sizeof address) < 0)
        return -errno;
    return take_fd(&fd);
}

static void be_impatient(int fd)
{
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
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

static void converse(struct work *work)
{
    struct client *client = OWNER(work, struct client, work);
    if (client->request)
        send(client->fd, client->reply.bytes, client->reply.size, MSG_NOSIGNAL);
    else
        file_read_fd(&client->arena, client->fd, REQUEST_MAX, &client->request, NULL);
}

static void go_on(struct work *work)
{
    struct client *client = OWNER(work, struct client, work);
    if (client->request && !client->reply.size) {
        client->control->answer(client->control, client);
        return;
    }
    close_fd(&client->fd);
    arena_free(&client->arena);
    buffer_free(&client->reply);
    free(client);
}

void control_reply(struct client *client)
{
    if (work_start(client->control->loop, &client->work) < 0)
        go_on(&client->work);
}

static void serve(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct control *control = OWNER(watcher, struct control, listener);
    auto_close int fd = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0 || !is_the_user(fd))
        return;
    be_impatient(fd);
    struct client *client = must_realloc(NULL, sizeof *client);
    *client = (struct client){{converse, go_on}, control, take_fd(&fd)};
    if (work_start(control->loop, &client->work) < 0)
        go_on(&client->work);
}

int control_open(struct control *control)
{
    const struct places *places = control->places;
    errno = -folder_make(places->runs);
    control->listener = (struct watcher){errno ? -errno : reach(places, places->run, true), serve};
    return control->listener.fd < 0 ? -errno
                                    : loop_watch(control->loop, &control->listener, EPOLLIN);
}

void control_close(struct control *control)
{
    auto_arena struct arena scratch = {0};
    if (control->listener.fd >= 0)
        unlink(path_join(&scratch, control->places->runs, control->places->run));
    loop_close(control->loop, &control->listener);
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
    /* A grant comes after a status has been answered, and takes as long as its search. */
    if (!text_after(request, "allow "))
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
