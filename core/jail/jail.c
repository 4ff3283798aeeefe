#include "jail/jail.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "jail/advice.h"
#include "jail/draft.h"
#include "jail/init.h"
#include "jail/message.h"

static int make_channel(int *ours, int *theirs)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    *ours = pair[0];
    *theirs = pair[1];
    return 0;
}

struct jail jail_start(char **arguments)
{
    struct jail jail = NO_JAIL;
    auto_close int control = -1, sockets = -1;
    if ((jail.init = make_channel(&jail.control, &control)) < 0 ||
        (jail.init = make_channel(&jail.sockets, &sockets)) < 0)
        return jail;
    struct birth birth = {arguments, control, sockets, getuid(), getgid()};
    long pid =
        syscall(SYS_clone, (long)CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0)
        init_main(&birth);
    jail.init = pid < 0 ? -errno : (pid_t)pid;
    cpu_set_t others;
    jail.moved = pid > 0 && process_other_cores(&jail.cores, &others) &&
                 sched_setaffinity(jail.init, sizeof others, &others) == 0;
    return jail;
}

int jail_check(const struct jail *jail)
{
    int error = -jail->init;
    if (error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE)
        return fail_with(error, "start the sandbox");
    return error > 0 ? advise_on_namespaces(error) : 0;
}

void jail_draft(const struct jail *jail, const struct plan *unfinished, bool other_ids)
{
    if (jail->init <= 0)
        return;
    struct plan draft = draft_of(unfinished);
    auto_close int file = other_ids ? -1 : orders_write(&draft, &(struct inheritance){0});
    /* A failure shows when the orders are sent. */
    message_send(jail->control, MESSAGE_DRAFT, other_ids, &file, file >= 0);
}

int jail_order(const struct jail *jail, const struct plan *plan,
               const struct inheritance *inheritance)
{
    if (jail->moved && sched_setaffinity(jail->init, sizeof jail->cores, &jail->cores) < 0)
        return fail_with(errno, "give the sandbox its cores");
    auto_close int file = orders_write(plan, inheritance);
    int fds[CHANNEL_FDS_MAX] = {file};
    size_t count = 1;
    /* Init has the caller's three already. */
    for (size_t i = 0; i < COUNT(inheritance->streams); i++)
        if (inheritance->streams[i] > STDERR_FILENO)
            fds[count++] = inheritance->streams[i];
    int result = file < 0 ? file : message_send(jail->control, MESSAGE_ORDERS, 0, fds, count);
    if (result == -EPIPE || result == -ECONNRESET)
        return fail("the sandbox's init was killed before the command started");
    return result < 0 ? fail_with(-result, "send the plan to init") : 0;
}

int jail_socket(const struct jail *jail, int family)
{
    int socket = -1;
    if (message_send(jail->sockets, MESSAGE_MAKE_SOCKET, family, NULL, 0) < 0)
        return -errno;
    struct message reply = message_receive(jail->sockets, &socket, 1);
    errno = reply.value ? reply.value : EMFILE;
    return socket < 0 ? -errno : socket;
}

int jail_start_helper(const struct jail *jail, const char *const *argv)
{
    auto_close int words = orders_write_words(argv), ours = -1, theirs = -1;
    int result = words < 0 ? words : make_channel(&ours, &theirs);
    if (result == 0)
        result = message_send(jail->control, MESSAGE_HELPER, 0, (int[]){words, theirs}, 2);
    return result < 0 ? result : take_fd(&ours);
}

void jail_end(struct jail *jail)
{
    if (jail->init <= 0)
        return;
    kill(jail->init, SIGKILL);
    waitpid(jail->init, NULL, 0);
    jail->init = 0;
}

void jail_release(struct jail *jail)
{
    int *const all[] = {&jail->control, &jail->sockets,         &jail->parents,
                        &jail->root,    &jail->mount_namespace, &jail->user_namespace};
    for (size_t i = 0; i < COUNT(all); i++)
        close_fd(all[i]);
}
