/* Answers `hutch runs` and `hutch allow`. */
#pragma once

#include "supervisor/control.h"
#include "supervisor/grants.h"
#include "supervisor/job.h"
#include "supervisor/messages.h"
#include "supervisor/network.h"

struct requests {
    struct network *network;
    const struct job *job;
    struct messages *messages;

    struct control control;
    STAILQ_HEAD(, client) waiting; /* for an option; the first one's is being granted */
    struct grant grant;
    int words; /* a file, with what went wrong first */
    struct timer again;
    pid_t visitor;
    struct watcher visit;
};

/* The members above `control` are the caller's to set. A run without a socket only cannot be
 * reached. */
void requests_open(struct requests *requests);
void requests_close(struct requests *requests);
