/* Signals and job control: to the caller's shell, hutch behaves as the command would. */
#pragma once

#include "supervisor/keeper.h"
#include "tty/terminal.h"

struct job {
    struct loop *loop;
    const struct jail *jail;
    struct terminal *terminal;
    struct keeper *keeper;
    uint64_t seconds; /* --timeout, or 0 */

    struct watcher signals;
    struct timer timeout;
    int status; /* the command's; -1 while it runs */
    bool started, timed_out, stopping;
    bool interrupted; /* hutch has been told to end */
};

/* Blocks the signals that the loop will serve. The members above `signals` are the caller's. */
int job_open(struct job *job);
void job_start(struct job *job);
void job_command_stopped(struct job *job, int signal);
