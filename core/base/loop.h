/* The supervisor's one event loop. Watchers and timers live inside their owners. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/queue.h>

#define OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { LOOP_BATCH = 64 };

struct watcher {
    int fd;
    void (*ready)(struct watcher *watcher, uint32_t events);
    uint32_t events; /* 0 while it is not in the loop */
};

struct timer {
    void (*expired)(struct timer *timer);
    int64_t deadline; /* 0 while it is not in the loop */
    TAILQ_ENTRY(timer) link;
};

struct loop {
    int epoll;
    struct epoll_event batch[LOOP_BATCH];
    int batch_size;
    TAILQ_HEAD(timers, timer) timers;
    struct work *work; /* what is running on threads */
};

int loop_open(struct loop *loop);
/* Sets what to wait for; 0 takes the watcher out, and it may then be freed. Gives -errno. */
int loop_watch(struct loop *loop, struct watcher *watcher, uint32_t events);
/* Takes a watcher out and closes its descriptor, if it has one. */
void loop_close(struct loop *loop, struct watcher *watcher);
void loop_after(struct loop *loop, struct timer *timer, int64_t milliseconds);
void loop_cancel(struct loop *loop, struct timer *timer);
/* Waits at most this long, or with -1 until something happens, and serves it. */
void loop_turn(struct loop *loop, int milliseconds);
/* Monotonic milliseconds. */
int64_t now(void);
