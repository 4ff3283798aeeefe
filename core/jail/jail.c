#include "jail/jail.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "helpers/cleanup.h"
#include "jail/advice.h"
#include "jail/cover.h"
#include "jail/message.h"

static int make_channel(int *ours, int *theirs)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_with(errno, "make a channel to init");
    *ours = pair[0];
    *theirs = pair[1];
    return 0;
}

int jail_start(struct jail *jail, const struct plan *plan, const struct inheritance *inheritance)
{
    auto_close int control = -1, sockets = -1;
    if (make_channel(&jail->control, &control) < 0 || make_channel(&jail->sockets, &sockets) < 0)
        return -1;
    uid_t uid = getuid();
    gid_t gid = getgid();
    unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
                          CLONE_NEWCGROUP | (plan->network == NETWORK_HOST ? 0 : CLONE_NEWNET);
    long pid = syscall(SYS_clone, flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid < 0)
        return errno == EAGAIN || errno == ENOMEM ? fail_with(errno, "start the sandbox")
                                                  : advise_on_namespaces(errno);
    if (pid == 0) {
        close_fd(&jail->control);
        close_fd(&jail->sockets);
        init_main(plan, inheritance, control, sockets, uid, gid);
    }
    jail->init = (pid_t)pid;
    return 0;
}

int jail_socket(const struct jail *jail, int family)
{
    int socket = -1;
    if (message_send(jail->sockets, MESSAGE_MAKE_SOCKET, family, NULL, 0) < 0)
        return -1;
    struct message reply = message_receive(jail->sockets, &socket, 1);
    errno = reply.value ? reply.value : EMFILE;
    return socket;
}

int jail_cover(const struct jail *jail, const struct plan *plan, struct guard *const *guards,
               size_t count)
{
    pid_t helper = fork();
    if (helper == 0) {
        /* The sandbox may have used up the supervisor's descriptors through the gateway. */
        int highest = jail->root > jail->mount_namespace ? jail->root : jail->mount_namespace;
        close_range((unsigned)highest + 1, ~0U, 0);
        if (setns(jail->user_namespace, CLONE_NEWUSER) < 0 ||
            setns(jail->mount_namespace, CLONE_NEWNS) < 0)
            _exit(-fail_with(errno, "join the sandbox"));
        _exit(-cover_again(plan, jail->root, guards, count));
    }
    int status = 0;
    if (helper < 0 || waitpid(helper, &status, 0) < 0)
        return fail_with(errno, "guard %s again", guards[0]->path);
    if (WIFSIGNALED(status))
        return fail("guard %s again: the helper was killed", guards[0]->path);
    return status == 0 ? 0 : -1;
}

void jail_end(struct jail *jail)
{
    if (jail->init <= 0)
        return;
    kill(jail->init, SIGKILL);
    waitpid(jail->init, NULL, 0);
    jail->init = 0;
}
