/* Signals and job control: to the caller's shell, hutch behaves as the command would. */
#include <inttypes.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "helpers/cleanup.h"
#include "jail/message.h"
#include "supervisor/supervisor.h"

enum { GRACE_MS = 5000 };

static void signal_command(const struct supervisor *supervisor, int signal)
{
    message_send(supervisor->jail.control, MESSAGE_SIGNAL, signal, NULL, 0);
}

/* With the keyboard taken, Ctrl-Z reached only the inside, so the rest of the job is stopped too.
 */
static void stop_self(int signal, bool whole_job)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    kill(whole_job ? 0 : getpid(), signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void job_command_stopped(struct supervisor *supervisor, int signal)
{
    struct terminal *terminal = &supervisor->streams.terminal;
    bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
    /* With no terminal, nobody would continue a hutch that its command had stopped. */
    if (terminal->outer < 0 && !supervisor->stopping)
        return;
    terminal->wanted |= wants_terminal;
    if (!wants_terminal || !terminal_take(terminal)) {
        bool whole_job = terminal->raw;
        terminal_give_back(terminal);
        /* Other jobs inside go on, and a stop is just when the user edits files. */
        pid_t stand_in = watch_stand_in(&supervisor->watch);
        stop_self(wants_terminal ? signal : SIGTSTP, whole_job);
        if (stand_in > 0 && kill(stand_in, SIGKILL) == 0)
            waitpid(stand_in, NULL, 0);
        terminal_resume(terminal);
    }
    supervisor->stopping = false;
    if (terminal->raw)
        message_send(supervisor->jail.control, MESSAGE_FOREGROUND, 0, NULL, 0);
    signal_command(supervisor, SIGCONT);
}

/* Init is left for jail_end, so that its id cannot be reused before then. */
static void reap_others(const struct supervisor *supervisor)
{
    siginfo_t child = {0};
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid > 0 &&
           child.si_pid != supervisor->jail.init)
        waitpid(child.si_pid, NULL, 0);
}

static void signalled(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct supervisor *supervisor = OWNER(watcher, struct supervisor, signals);
    struct terminal *terminal = &supervisor->streams.terminal;
    struct signalfd_siginfo info;
    if (read(watcher->fd, &info, sizeof info) != sizeof info || supervisor->status >= 0)
        return;
    int signal = (int)info.ssi_signo;
    if (signal == SIGCHLD) {
        reap_others(supervisor);
    } else if (signal == SIGWINCH || signal == SIGCONT) {
        if (signal == SIGCONT && terminal_take(terminal))
            message_send(supervisor->jail.control, MESSAGE_FOREGROUND, 0, NULL, 0);
        terminal_resize(terminal);
    } else if (!supervisor->started) {
        supervisor->status = signal == SIGTSTP ? -1 : EXIT_SIGNAL + signal;
    } else {
        supervisor->stopping |= signal == SIGTSTP;
        signal_command(supervisor, signal);
        if (signal == SIGTERM || signal == SIGHUP)
            signal_command(supervisor, SIGCONT);
    }
}

int job_open(struct supervisor *supervisor, struct inheritance *inheritance)
{
    static const int served[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGTSTP, SIGWINCH, SIGCONT, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(served); i++)
        sigaddset(&signals, served[i]);
    supervisor->signals =
        (struct watcher){signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), signalled};
    /* Blocked, not ignored: the command then inherits the caller's own dispositions. */
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    if (supervisor->signals.fd < 0 || sigprocmask(SIG_BLOCK, &signals, &inheritance->signals) < 0 ||
        loop_watch(&supervisor->loop, &supervisor->signals, EPOLLIN) < 0)
        return fail_with(errno, "take over signals");

    /* Each connection takes two descriptors. */
    getrlimit(RLIMIT_NOFILE, &inheritance->files);
    rlim_t most = inheritance->files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    return 0;
}

static void time_is_up(struct timer *timer)
{
    struct supervisor *supervisor = OWNER(timer, struct supervisor, timeout);
    if (supervisor->timed_out) {
        signal_command(supervisor, SIGKILL);
        return;
    }
    say("the command ran past --timeout %" PRIu64,
        supervisor->launch->plan.limits[LIMIT_TIMEOUT].value);
    supervisor->timed_out = true;
    signal_command(supervisor, SIGTERM);
    signal_command(supervisor, SIGCONT);
    loop_after(&supervisor->loop, timer, GRACE_MS);
}

void job_start_timeout(struct supervisor *supervisor)
{
    const struct limit *limit = &supervisor->launch->plan.limits[LIMIT_TIMEOUT];
    supervisor->timeout.expired = time_is_up;
    if (limit->by)
        loop_after(&supervisor->loop, &supervisor->timeout, 1000 * (int64_t)limit->value);
}
