#include "jail/exec.h"

#include <string.h>
#include <sys/param.h>

#include "helpers/cleanup.h"

static int set_limits(const struct plan *plan, struct rlimit files)
{
    for (const struct limit *limit = plan->limits; limit < plan->limits + LIMIT_COUNT; limit++) {
        struct rlimit now = files;
        if (limit->resource < 0 || (!limit->by && limit->resource != RLIMIT_NOFILE))
            continue;
        if (limit->resource != RLIMIT_NOFILE)
            getrlimit(limit->resource, &now);
        now.rlim_max = MIN(now.rlim_max, limit->value);
        /* A default only caps: select() breaks when open files go past the caller's soft limit. */
        bool chosen = limit->by && !text_equal(limit->by, "core");
        now.rlim_cur = chosen ? now.rlim_max : MIN(now.rlim_cur, now.rlim_max);
        if (setrlimit(limit->resource, &now) < 0)
            return fail_with(errno, "limit %s", limit->name);
    }
    return 0;
}

static int take_streams(const struct inheritance *inheritance, int terminal)
{
    for (int i = 0; i < 3; i++) {
        int stream = inheritance->streams[i];
        if (dup2(stream == STREAM_TERMINAL ? terminal : stream, i) < 0)
            return fail_with(errno, "give the command descriptor %d", i);
    }
    return close_range(3, ~0U, 0) < 0 ? fail_with(errno, "close other descriptors") : 0;
}

static void do_nothing(int signal)
{
    (void)signal;
}

void exec_helper(const struct orders *orders, const struct caller *caller, const char *const *argv,
                 int channel)
{
    environ = (char **)orders->environment;
    if (setsid() >= 0 && dup2(channel, STDIN_FILENO) == 0 && close_range(3, ~0U, 0) == 0 &&
        set_limits(&orders->plan, caller->files) == 0 &&
        sigprocmask(SIG_SETMASK, &caller->signals, NULL) == 0)
        execvp(argv[0], (char *const *)argv);
    _exit(EXIT_HUTCH);
}

void exec_command(const struct orders *orders, const struct caller *caller, int terminal,
                  bool foreground)
{
    const struct plan *plan = &orders->plan;
    setpgid(0, 0);
    if (terminal >= 0 && foreground)
        tcsetpgrp(terminal, getpid());
    environ = (char **)orders->environment;
    if (take_streams(&orders->inheritance, terminal) < 0 || set_limits(plan, caller->files) < 0)
        _exit(EXIT_HUTCH);
    /* Init sleeps until the exec, so nothing may stop this process. The exec ends a handler. */
    if (signal(SIGTSTP, do_nothing) == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
    sigset_t before;
    sigprocmask(SIG_SETMASK, &caller->signals, &before);

    const char *name = plan->command[0];
    execvp(name, (char *const *)plan->command);
    int error = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (error != ENOENT)
        report(error, "%s", name);
    else if (plan->program)
        say("%s: it or its interpreter is not found inside; show it with --map", name);
    else
        say("%s: command not found", name);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}
