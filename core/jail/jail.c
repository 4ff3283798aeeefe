#include "jail/jail.h"

#include <sched.h>
#include <sys/param.h>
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

static int be_init(void *birth)
{
    init_main(birth);
}

/* Returns init's id, or a negative errno. */
static pid_t clone_init(struct birth *birth, struct forerunner *forerunner)
{
    int shared = birth->plan->network == NETWORK_HOST ? CLONE_NEWNET : 0;
    long pid = shared ? 0 : forerunner_clone(forerunner, be_init, birth);
    forerunner_end(forerunner);
    if (pid > 0)
        return (pid_t)pid;
    int flags = CLONE_NEWUSER | (OWNED_NAMESPACES & ~shared);
    pid = syscall(SYS_clone, (long)flags | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0)
        init_main(birth);
    return pid < 0 ? -errno : (pid_t)pid;
}

int jail_start(struct jail *jail, const struct plan *plan, const struct inheritance *inheritance,
               struct forerunner *forerunner)
{
    auto_close int control = -1, sockets = -1;
    if (make_channel(&jail->control, &control) < 0 || make_channel(&jail->sockets, &sockets) < 0)
        return FAILED;
    struct birth birth = {plan, inheritance, control, sockets, getuid(), getgid()};
    pid_t pid = clone_init(&birth, forerunner);
    if (pid < 0)
        return pid == -EAGAIN || pid == -ENOMEM ? fail_with(-pid, "start the sandbox")
                                                : advise_on_namespaces(-pid);
    jail->init = pid;
    return 0;
}

int jail_socket(const struct jail *jail, int family)
{
    int socket = -1;
    if (message_send(jail->sockets, MESSAGE_MAKE_SOCKET, family, NULL, 0) < 0)
        return -errno;
    struct message reply = message_receive(jail->sockets, &socket, 1);
    errno = reply.value ? reply.value : EMFILE;
    return socket;
}

int jail_cover(const struct jail *jail, const struct plan *plan, struct cover *const *covers,
               size_t count)
{
    pid_t helper = fork();
    if (helper == 0) {
        /* The sandbox may have used up the supervisor's descriptors through the gateway. */
        int highest = MAX(jail->mount_namespace, MAX(jail->root, jail->parents));
        close_range((unsigned)highest + 1, ~0U, 0);
        if (setns(jail->user_namespace, CLONE_NEWUSER) < 0 ||
            setns(jail->mount_namespace, CLONE_NEWNS) < 0)
            _exit(fail_with(errno, "join the sandbox") < 0);
        _exit(cover_again(plan, jail->root, jail->parents, covers, count) < 0);
    }
    int status = 0;
    if (helper < 0 || waitpid(helper, &status, 0) < 0)
        return fail_with(errno, "guard %s again", covers[0]->path);
    if (WIFSIGNALED(status))
        return fail("guard %s again: the helper was killed", covers[0]->path);
    return status == 0 ? 0 : FAILED;
}

void jail_end(struct jail *jail)
{
    if (jail->init <= 0)
        return;
    kill(jail->init, SIGKILL);
    waitpid(jail->init, NULL, 0);
    jail->init = 0;
}

/* Whoever drops the last hold on the mounts waits a millisecond for the kernel. Sent to a socket
 * along with that socket, the descriptors are dropped by the kernel's own collector instead. */
void jail_release(struct jail *jail, const struct plan *plan)
{
    close_fd(&jail->parents);
    int pair[2] = {-1, -1};
    bool overlaid = false; /* the next run may want the same layers at once */
    for (size_t i = 0; i < plan->mount_count; i++)
        overlaid |= plan->mounts[i]->kind == MOUNT_OVERLAY;
    if (!overlaid && jail->root >= 0 &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0)
        message_send(pair[0], MESSAGE_NONE, 0, (int[]){pair[1], jail->root, jail->mount_namespace},
                     3);
    close_fd(&jail->root);
    close_fd(&jail->mount_namespace);
    close_fd(&pair[1]);
    close_fd(&pair[0]);
}
