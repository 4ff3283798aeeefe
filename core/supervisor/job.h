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
    bool keyed;       /* by Ctrl-C, at a terminal that it had not taken */
};

/* Blocks the signals that the loop will serve. The members above `signals` are the caller's. */
int job_open(struct job *job);
void job_start(struct job *job);
void job_command_stopped(struct job *job, int signal);
/* After all the exit work: if Ctrl-C ended the command, hutch and its caller's script end of it. */
void job_pass_on_interrupt(const struct job *job);
