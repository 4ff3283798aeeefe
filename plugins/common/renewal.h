/* Runs a credential's program again before the credential expires, off the loop and without the
 * terminal. */
#pragma once

#include <time.h>

#include "helpers/sdk.h"

struct renewal {
    /* The caller sets these, and zeroes the rest. */
    const char *name; /* of the credential, for messages */
    struct hutch_program program;
    /* Takes what the program printed, and sets `expires`. Returns NULL or the problem. */
    const char *(*take)(hutch *h, struct renewal *renewal);
    void (*done)(hutch *h, struct renewal *renewal); /* after each attempt; may be NULL */
    void *data;
    time_t expires; /* 0 if nobody knows */

    const char *problem; /* of the latest attempt, or NULL; the sandbox may see it */
    const char *output, *errors;
    int32_t status;
    time_t due, tried;
    bool running;
};

/* [prepare] Begins to keep the credential fresh. */
void renewal_start(hutch *h, struct renewal *renewal);
/* [run] Begins an attempt, unless one runs. False if the last was a moment ago. */
bool renewal_hurry(hutch *h, struct renewal *renewal);

/* Reads a time of RFC 3339, or seconds or milliseconds since 1970; else gives 0. */
time_t renewal_time(const char *text);
