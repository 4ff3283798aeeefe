/* Takes records to the disk and to syslog on a thread, one batch at a time, so that neither a slow
 * disk nor another run's lock stops the supervisor's loop. */
#pragma once

#include "helpers/sdk.h"
#include "log.h"

struct writer {
    struct log_settings settings;
    const char *folder;
    const char *syslog;    /* its socket, or NULL */
    struct buffer waiting; /* texts from fold.h, a line each */
    bool busy, paused, failed, syslog_down;

    /* The thread's alone, while it is busy. */
    struct buffer batch, error;
    int sent; /* 0 or a negative errno */
};

/* Queues the texts. While the queue is full, the gateway lets new connections wait. */
int32_t writer_add(hutch *h, struct writer *writer, const struct strings *due);
/* Writes them before it returns, and fails if syslog does not take them. For before the command. */
int32_t writer_add_now(hutch *h, struct writer *writer, const struct strings *due);
