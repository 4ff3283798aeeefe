/* Slow things run on a thread, and their results come back to the loop. */
#pragma once

#include <pthread.h>

#include "base/loop.h"

struct work {
    void (*job)(struct work *work);  /* on the thread */
    void (*done)(struct work *work); /* on the loop; it may free the work, or start it again */

    struct loop *loop;
    struct watcher ended;
    pthread_t thread;
    struct work *next;
    bool moved;      /* it starts on another core */
    cpu_set_t cores; /* the caller's */
};

/* `job` and `done` are the caller's to set. */
int work_start(struct loop *loop, struct work *work);
/* Waits until no work is left. */
void work_finish(struct loop *loop);
/* Waits for the jobs, and never calls `done`. */
void work_abandon(struct loop *loop);
/* Starts a thread that takes no signal. */
int thread_start(pthread_t *thread, void *(*body)(void *), void *argument);
