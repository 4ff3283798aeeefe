/* A bounded queue of lines for a descriptor whose reader may be slow or gone. Any thread may add
 * to it, and none waits. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "helpers/buffer.h"

enum { OUTLET_MAX = 256 * 1024 };

/* Starts as {fd}. */
struct outlet {
    int fd;
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    struct buffer queue;
    bool writing, paused;
    size_t dropped; /* lines that found it full */
};

/* A `vital` line is never dropped. */
void outlet_add(struct outlet *outlet, const char *line, bool vital);
/* While it is paused, lines only gather. */
void outlet_pause(struct outlet *outlet, bool paused);
/* Waits at most that long. Returns whether all is written, and there is room for more. */
bool outlet_flush(struct outlet *outlet, int seconds);
