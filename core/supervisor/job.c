#include "supervisor/job.h"

#include <inttypes.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "jail/message.h"

enum { GRACE_MS = 5000 };

static void signal_command(const struct job *job, int signal)
{
    message_send(job->jail->control, MESSAGE_SIGNAL, signal, NULL, 0);
}

/* With the keyboard taken, a key reached only the inside, so the whole job gets its signal. */
static void signal_self(int signal, bool whole_job)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    kill(whole_job ? 0 : getpid(), signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void job_command_stopped(struct job *job, int signal)
{
    struct terminal *terminal = job->terminal;
    bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
    /* With no terminal, nobody would continue a hutch that its command had stopped. */
    if (terminal->outer < 0 && !job->stopping)
        return;
    terminal->wanted |= wants_terminal;
    if (!wants_terminal || !terminal_take(terminal)) {
        bool whole_job = terminal->raw;
        terminal_give_back(terminal);
        /* Other jobs inside go on, and a stop is just when the user edits files. */
        keeper_start(job->keeper);
        signal_self(wants_terminal ? signal : SIGTSTP, whole_job);
        terminal_resume(terminal);
    }
    job->stopping = false;
    if (terminal->raw)
        message_send(job->jail->control, MESSAGE_FOREGROUND, 0, NULL, 0);
    signal_command(job, SIGCONT);
}

/* Init is left for jail_end, so that its id cannot be reused before then. A thread waits for
 * its own children. */
static void reap_others(const struct job *job)
{
    siginfo_t child = {0};
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0 &&
           child.si_pid > 0 && child.si_pid != job->jail->init)
        waitpid(child.si_pid, NULL, 0);
}

static void signalled(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct job *job = OWNER(watcher, struct job, signals);
    struct terminal *terminal = job->terminal;
    struct signalfd_siginfo info;
    if (read(watcher->fd, &info, sizeof info) != sizeof info || job->status >= 0)
        return;
    int signal = (int)info.ssi_signo;
    if (signal == SIGCHLD) {
        reap_others(job);
    } else if (signal == SIGWINCH || signal == SIGCONT) {
        if (signal == SIGCONT && terminal_take(terminal))
            message_send(job->jail->control, MESSAGE_FOREGROUND, 0, NULL, 0);
        terminal_resize(terminal);
    } else if (!job->started) {
        job->status = signal == SIGTSTP ? -1 : EXIT_SIGNAL + signal;
    } else {
        job->interrupted |= signal == SIGTERM || signal == SIGHUP || signal == SIGINT;
        job->keyed |= signal == SIGINT && info.ssi_code == SI_KERNEL;
        job->stopping |= signal == SIGTSTP;
        signal_command(job, signal);
        if (signal == SIGTERM || signal == SIGHUP)
            signal_command(job, SIGCONT);
    }
}

int job_open(struct job *job)
{
    /* Any other would end hutch without its exit work. A real fault does so though it is blocked.
     */
    static const int left_alone[] = {SIGTTIN, SIGTTOU, SIGURG, SIGPIPE, SIGXFSZ};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT(left_alone); i++)
        sigdelset(&signals, left_alone[i]);
    job->signals = (struct watcher){signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), signalled};
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    if (job->signals.fd < 0 || sigprocmask(SIG_BLOCK, &signals, NULL) < 0 ||
        loop_watch(job->loop, &job->signals, EPOLLIN) < 0)
        return fail_with(errno, "take over signals");
    /* Each connection takes two descriptors. */
    process_allow_more_files();
    return 0;
}

static void time_is_up(struct timer *timer)
{
    struct job *job = OWNER(timer, struct job, timeout);
    if (job->timed_out) {
        signal_command(job, SIGKILL);
        return;
    }
    say("the command ran past --timeout %" PRIu64, job->seconds);
    job->timed_out = true;
    signal_command(job, SIGTERM);
    signal_command(job, SIGCONT);
    loop_after(job->loop, timer, GRACE_MS);
}

void job_start(struct job *job)
{
    job->timeout.expired = time_is_up;
    if (job->seconds)
        loop_after(job->loop, &job->timeout, 1000 * (int64_t)job->seconds);
    message_send(job->jail->control, MESSAGE_START, terminal_take(job->terminal), NULL, 0);
}

/* A shell goes on with its script or loop unless the command died of the signal. */
void job_pass_on_interrupt(const struct job *job)
{
    if (job->status == EXIT_SIGNAL + SIGINT && getsid(0) != getpid() &&
        (job->keyed || job->terminal->interrupted))
        signal_self(SIGINT, !job->keyed);
}
