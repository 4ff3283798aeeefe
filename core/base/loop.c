#include "base/loop.h"

#include <limits.h>
#include <sys/param.h>
#include <time.h>

#include "base/report.h"
#include "helpers/cleanup.h"

int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000) + time.tv_nsec / 1000000;
}

int loop_open(struct loop *loop)
{
    TAILQ_INIT(&loop->timers);
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    return loop->epoll < 0 ? fail_with(errno, "make the event loop") : 0;
}

int loop_watch(struct loop *loop, struct watcher *watcher, uint32_t events)
{
    /* Setting an edge-triggered watcher again asks for another edge. */
    if (events == watcher->events && !(events & EPOLLET))
        return 0;
    int operation = !events ? EPOLL_CTL_DEL : watcher->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = watcher};
    if (epoll_ctl(loop->epoll, operation, watcher->fd, &event) < 0 && events)
        return -errno;
    watcher->events = events;
    for (int i = 0; !events && i < loop->batch_size; i++)
        if (loop->batch[i].data.ptr == watcher)
            loop->batch[i].data.ptr = NULL;
    return 0;
}

void loop_close(struct loop *loop, struct watcher *watcher)
{
    loop_watch(loop, watcher, 0);
    close_fd(&watcher->fd);
}

void loop_cancel(struct loop *loop, struct timer *timer)
{
    if (timer->deadline)
        TAILQ_REMOVE(&loop->timers, timer, link);
    timer->deadline = 0;
}

void loop_after(struct loop *loop, struct timer *timer, int64_t milliseconds)
{
    loop_cancel(loop, timer);
    timer->deadline = now() + milliseconds;
    struct timer *earlier = TAILQ_LAST(&loop->timers, timers);
    while (earlier && earlier->deadline > timer->deadline)
        earlier = TAILQ_PREV(earlier, timers, link);
    if (earlier)
        TAILQ_INSERT_AFTER(&loop->timers, earlier, timer, link);
    else
        TAILQ_INSERT_HEAD(&loop->timers, timer, link);
}

void loop_turn(struct loop *loop, int milliseconds)
{
    struct timer *first = TAILQ_FIRST(&loop->timers);
    if (first) {
        int64_t left = MAX(first->deadline - now(), 0);
        milliseconds = (int)MIN(left, milliseconds < 0 ? INT_MAX : milliseconds);
    }
    loop->batch_size = epoll_wait(loop->epoll, loop->batch, LOOP_BATCH, milliseconds);
    for (int i = 0; i < loop->batch_size; i++) {
        struct watcher *watcher = loop->batch[i].data.ptr;
        if (watcher)
            watcher->ready(watcher, loop->batch[i].events);
    }
    loop->batch_size = 0;

    /* One reading, or timers that keep setting themselves would starve the descriptors. */
    int64_t time = now();
    while ((first = TAILQ_FIRST(&loop->timers)) && first->deadline <= time) {
        loop_cancel(loop, first);
        first->expired(first);
    }
}
