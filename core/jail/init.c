/* Pid 1 inside: raises the walls, starts the command, and reaps. */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/netlink.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "helpers/cleanup.h"
#include "jail/advice.h"
#include "jail/jail.h"
#include "jail/landlock.h"
#include "jail/message.h"
#include "jail/root.h"
#include "jail/seccomp.h"

struct init {
    const struct plan *plan;
    const struct inheritance *inheritance;
    int control, sockets, terminal;
    pid_t command;
};

static int write_setting(const char *path, const char *text)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? advise_on_namespaces(errno) : 0;
}

int init_map_ids(struct arena *arena, uid_t uid, gid_t gid)
{
    /* An unprivileged gid_map write is refused until setgroups is denied. */
    if (write_setting("/proc/self/setgroups", "deny") < 0 ||
        write_setting("/proc/self/uid_map", arena_printf(arena, "%u %u 1", uid, uid)) < 0)
        return FAILED;
    return write_setting("/proc/self/gid_map", arena_printf(arena, "%u %u 1", gid, gid));
}

/* Init holds the host's environment, so it turns non-dumpable. After that, these cannot be had. */
static int hand_over_namespaces(const struct init *init)
{
    int fds[] = {
        open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC),
        open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC),
        socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE),
        socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
    };
    size_t count = init->plan->network == NETWORK_HOST ? 2 : COUNT(fds);
    if (message_send(init->control, MESSAGE_NAMESPACES, 0, fds, count) < 0)
        return errno == EPIPE ? FAILED : fail_with(errno, "hand over the namespaces");
    for (size_t i = 0; i < COUNT(fds); i++)
        close_fd(&fds[i]);
    return 0;
}

static int drop_privileges(void)
{
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;)
        capability++;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (errno != EINVAL || syscall(SYS_capset, &header, none) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_with(errno, "drop privileges");
    return 0;
}

static int report_ready(struct init *init, int *parents)
{
    const struct inheritance *inheritance = init->inheritance;
    auto_close int root = open("/", O_PATH | O_CLOEXEC), given = take_fd(parents), master = -1;
    if (inheritance->has_terminal &&
        (openpty(&master, &init->terminal, NULL, &inheritance->modes, &inheritance->size) < 0 ||
         ioctl(init->terminal, TIOCSCTTY, 0) < 0))
        return fail_with(errno, "make a terminal inside");
    return message_send(init->control, MESSAGE_READY, 0, (int[]){root, given, master},
                        master < 0 ? 2 : 3);
}

static int raise_walls(struct init *init, uid_t uid, gid_t gid)
{
    const struct plan *plan = init->plan;
    /* getppid() is 0 here. A supervisor that died before this shows on the control socket. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0)
        return fail_with(errno, "start the sandbox's session");
    int parents = -1;
    if (init_map_ids(plan->arena, uid, gid) < 0 || hand_over_namespaces(init) < 0 ||
        root_build(plan, init->control, &parents) < 0)
        return FAILED;
    if (sethostname(INSIDE_HOSTNAME, strlen(INSIDE_HOSTNAME)) < 0)
        return fail_with(errno, "name the sandbox");
    /* The supervisor gets on with its part meanwhile. The command starts only after all this. */
    if (report_ready(init, &parents) < 0 || drop_privileges() < 0 || landlock_confine(plan) < 0)
        return FAILED;
    unsigned filter = (plan->nested ? FILTER_NESTED : 0) | (plan->ptrace ? FILTER_PTRACE : 0);
    return plan->seccomp ? seccomp_confine(filter) : 0;
}

static _Noreturn void end(const struct init *init, int status)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        kill(-1, SIGKILL);
    message_send(init->control, MESSAGE_EXITED, status, NULL, 0);
    _exit(0);
}

static void reap(const struct init *init, int signals)
{
    struct signalfd_siginfo ignored;
    if (read(signals, &ignored, sizeof ignored) < 0)
        return;
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (pid != init->command)
            continue;
        if (!WIFSTOPPED(status))
            end(init, WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status));
        /* The supervisor may be waiting for a socket, so init must never wait for it. */
        if (poll(&(struct pollfd){init->control, POLLOUT}, 1, 0) > 0)
            message_send(init->control, MESSAGE_STOPPED, WSTOPSIG(status), NULL, 0);
    }
}

static void start_command(struct init *init, bool foreground)
{
    /* NOLINTBEGIN(clang-analyzer-*): init has one thread, and no more use for its environment */
    pid_t child = vfork();
    if (child == 0)
        exec_command(init->plan, init->inheritance, init->terminal, foreground);
    /* NOLINTEND(clang-analyzer-*) */
    init->command = child;
    if (init->command < 0) {
        report(errno, "start the command");
        end(init, EXIT_HUTCH);
    }
    /* A pipe's other end must see the command close it. Init has nothing more to say. */
    for (int i = 0; i < 3; i++) {
        close(init->inheritance->streams[i]);
        close(i);
    }
}

static void obey(struct init *init)
{
    struct message message = message_receive(init->control, NULL, 0);
    if (message.type == MESSAGE_NONE)
        _exit(EXIT_HUTCH);
    if (message.type == MESSAGE_START) {
        start_command(init, message.value);
        return;
    }
    /* The command may have moved to another group, even to init's. */
    pid_t group = init->command > 0 ? getpgid(init->command) : -1;
    if (group > 0 && message.type == MESSAGE_SIGNAL)
        kill(group > 1 && message.value != SIGKILL ? -group : init->command, message.value);
    else if (group > 1 && tcgetpgrp(init->terminal) == 1)
        tcsetpgrp(init->terminal, group);
}

static void make_socket(const struct init *init)
{
    struct message message = message_receive(init->sockets, NULL, 0);
    auto_close int made = socket(message.value, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    message_send(init->sockets, MESSAGE_MAKE_SOCKET, made < 0 ? errno : 0, &made, made >= 0);
}

/* The supervisor's descriptors would keep its pipes and its plugins' channels open. */
static void close_others(const struct init *init)
{
    const int *streams = init->inheritance->streams;
    const int kept[] = {init->control, init->sockets, streams[0], streams[1], streams[2]};
    for (int from = 3;;) {
        int next = -1;
        for (size_t i = 0; i < COUNT(kept); i++)
            next = kept[i] >= from && (next < 0 || kept[i] < next) ? kept[i] : next;
        if (next != from)
            close_range((unsigned)from, next < 0 ? ~0U : (unsigned)next - 1, 0);
        if (next < 0)
            return;
        from = next + 1;
    }
}

void init_main(const struct birth *birth)
{
    struct init init = {birth->plan, birth->inheritance, birth->control, birth->sockets,
                        .terminal = -1};
    close_others(&init);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    int signals = signalfd(-1, &blocked, SFD_CLOEXEC);
    /* Pid 1 does not get the signals that it leaves at their default, unless it blocks them. */
    sigaddset(&blocked, SIGTTOU);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    if (signals < 0 || raise_walls(&init, birth->uid, birth->gid) < 0)
        end(&init, EXIT_HUTCH);

    struct pollfd waits[] = {{init.control, POLLIN}, {signals, POLLIN}, {init.sockets, POLLIN}};
    while (poll(waits, COUNT(waits), -1) >= 0 || errno == EINTR) {
        if (waits[0].revents)
            obey(&init);
        if (waits[1].revents)
            reap(&init, signals);
        if (waits[2].revents)
            make_socket(&init);
    }
    end(&init, EXIT_HUTCH);
}
