#include "jail/init.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "jail/advice.h"
#include "jail/early.h"
#include "jail/exec.h"
#include "jail/landlock.h"
#include "jail/message.h"
#include "jail/seccomp.h"

struct init {
    int control, sockets, terminal;
    struct caller caller;
    struct arena arena;
    struct orders *orders;
    pid_t command;
};

static int take_orders(struct init *init)
{
    int fds[CHANNEL_FDS_MAX];
    struct message message = message_receive(init->control, fds, COUNT(fds));
    /* It is still there only if no thread could be started, which ends the launch. */
    if (message.type == MESSAGE_DRAFT)
        message = message_receive(init->control, fds, COUNT(fds));
    if (message.type != MESSAGE_ORDERS)
        _exit(EXIT_HUTCH);
    auto_close int file = fds[0];
    if (!(init->orders = orders_read(&init->arena, file)))
        return fail_with(errno, "read the plan in init");
    int *streams = init->orders->inheritance.streams;
    for (size_t i = 0, next = 1; i < 3; i++)
        streams[i] = streams[i] > STDERR_FILENO ? fds[next++] : streams[i];
    return 0;
}

/* Once init is non-dumpable, these cannot be had. */
static int hand_over_namespaces(const struct init *init)
{
    int fds[] = {
        open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC),
        open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC),
        socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE),
        socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
    };
    size_t count = init->orders->plan.network == NETWORK_HOST ? 2 : COUNT(fds);
    if (message_send(init->control, MESSAGE_NAMESPACES, 0, fds, count) < 0)
        return errno == EPIPE ? FAILED : fail_with(errno, "hand over the namespaces");
    for (size_t i = 0; i < COUNT(fds); i++)
        close_fd(&fds[i]);
    return 0;
}

static int drop_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_with(errno, "drop privileges");
    return 0;
}

static int report_ready(struct init *init, int *parents)
{
    const struct inheritance *inheritance = &init->orders->inheritance;
    auto_close int root = open("/", O_PATH | O_CLOEXEC), given = take_fd(parents), master = -1;
    if (inheritance->has_terminal &&
        (openpty(&master, &init->terminal, NULL, &inheritance->modes, &inheritance->size) < 0 ||
         ioctl(init->terminal, TIOCSCTTY, 0) < 0))
        return fail_with(errno, "make a terminal inside");
    return message_send(init->control, MESSAGE_READY, 0, (int[]){root, given, master},
                        master < 0 ? 2 : 3);
}

static int raise_walls(struct init *init, const struct birth *birth)
{
    struct early early = {&init->arena, birth->control, birth->uid, birth->gid};
    int error = -early_make(&early);
    if (take_orders(init) < 0)
        return FAILED;
    if (error)
        return error == EAGAIN ? fail_with(error, "start the sandbox")
                               : advise_on_namespaces(error);
    const struct plan *plan = &init->orders->plan;
    if (early_enter(&early, plan) < 0 || hand_over_namespaces(init) < 0 ||
        root_build(&early.root, plan, init->control) < 0)
        return FAILED;
    if (chdir(init->orders->project) < 0)
        return fail_with(errno, "enter %s", init->orders->project);
    /* The name is no wall, and some containers refuse the call. */
    if (plan->renames_host && sethostname(INSIDE_HOSTNAME, strlen(INSIDE_HOSTNAME)) < 0 &&
        errno != EPERM && errno != ENOSYS)
        return fail_with(errno, "name the sandbox");
    /* The supervisor gets on with its part meanwhile. The command starts only after all this. */
    if (report_ready(init, &early.root.parents) < 0 || drop_privileges() < 0 ||
        landlock_confine(plan) < 0)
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
        exec_command(init->orders, &init->caller, init->terminal, foreground);
    /* NOLINTEND(clang-analyzer-*) */
    init->command = child;
    if (init->command < 0) {
        report(errno, "start the command");
        end(init, EXIT_HUTCH);
    }
    /* A pipe's other end must see the command close it. Init has nothing more to say. */
    auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < 3; i++) {
        if (init->orders->inheritance.streams[i] > STDERR_FILENO)
            close(init->orders->inheritance.streams[i]);
        if (dup2(null, i) < 0)
            close(i);
    }
}

static void start_helper(struct init *init, const int fds[static 2])
{
    auto_close int words = fds[0], channel = fds[1];
    /* It may come before the command, while init still has the caller's streams. */
    auto_close int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (fork() == 0) {
        const char *const *argv = orders_read_words(words);
        if (!argv || dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0)
            _exit(EXIT_HUTCH);
        exec_helper(init->orders, &init->caller, argv, channel);
    }
}

static void obey(struct init *init)
{
    int fds[2];
    struct message message = message_receive(init->control, fds, COUNT(fds));
    if (message.type == MESSAGE_NONE)
        _exit(EXIT_HUTCH);
    if (message.type == MESSAGE_START)
        start_command(init, message.value);
    if (message.type == MESSAGE_HELPER)
        start_helper(init, fds);
    if (message.type != MESSAGE_SIGNAL && message.type != MESSAGE_FOREGROUND)
        return;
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
    /* Loopback has no congestion, and a default that paces, as BBR does, costs a timer a packet. */
    setsockopt(made, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
    message_send(init->sockets, MESSAGE_MAKE_SOCKET, made < 0 ? errno : 0, &made, made >= 0);
}

static void wipe(char **strings)
{
    for (; strings && *strings; strings++)
        explicit_bzero(*strings, strlen(*strings));
}

void init_main(const struct birth *birth)
{
    struct init init = {birth->control, birth->sockets, .terminal = -1};
    wipe(birth->arguments + 1);
    wipe(environ);
    environ = NULL;
    process_keep_only((int[]){init.control, init.sockets}, 2);
    getrlimit(RLIMIT_NOFILE, &init.caller.files);
    process_allow_more_files();

    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    int signals = signalfd(-1, &blocked, SFD_CLOEXEC);
    /* Pid 1 does not get the signals that it leaves at their default, unless it blocks them. */
    sigaddset(&blocked, SIGTTOU);
    sigprocmask(SIG_SETMASK, &blocked, &init.caller.signals);
    /* getppid() is 0 here. A supervisor that died before this shows on the control socket. */
    bool begun = signals >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && setsid() >= 0;
    if ((begun ? raise_walls(&init, birth) : fail_with(errno, "start the sandbox's session")) < 0)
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
