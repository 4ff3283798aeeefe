/* Splices two sockets together, and passes on half-closes and resets. */
#pragma once

#include "base/loop.h"

struct relay_pipe {
    int read, write;
};

#define NO_PIPE ((struct relay_pipe){-1, -1})

struct flow {
    struct relay_pipe pipe; /* held only while the other side is slow */
    size_t held;
    uint64_t total, unanswered;
    bool ended;
};

struct relay {
    struct loop *loop;
    struct relay_pipe *spare;          /* shared by all relays */
    void (*done)(struct relay *relay); /* the sockets are closed by then */
    struct relay_end {
        struct watcher watcher;
        struct relay *relay;
        struct flow outgoing; /* what is read from this end */
        struct timer gathering;
    } ends[2];
    bool broken;
};

/* Takes both sockets. The members above `ends` are the caller's to set. */
void relay_start(struct relay *relay, int first, int second);
/* Passes a new descriptor through. One of the last that the limit allows is closed instead, with
 * EMFILE: the sandbox must not use up those that guarding its files needs. */
int rationed(int fd);
/* Closes a socket so that its peer sees a reset. */
void socket_reset(int *socket);
