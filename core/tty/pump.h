/* Copies from one descriptor to another without holding up the loop. */
#pragma once

#include "base/loop.h"
#include "helpers/buffer.h"

struct pump {
    struct loop *loop;
    struct watcher from, to; /* its own; each non-blocking, or a regular file */
    struct buffer pending;
    /* Adds what was read to `pending`. With NULL it goes as it is. */
    void (*convert)(struct pump *pump, const char *bytes, size_t size);
    bool paused;
    int error; /* of the write that failed, or 0 */
};

/* Takes both descriptors. */
void pump_start(struct pump *pump, struct loop *loop, int from, int to);
void pump_pause(struct pump *pump, bool paused);
/* Moves all that can be read now, waiting for the other side to take it. */
void pump_drain(struct pump *pump);
