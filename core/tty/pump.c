#include "tty/pump.h"

#include "helpers/cleanup.h"
#include "helpers/file.h"

enum { BLOCK = 64 * 1024, DRAIN_MAX = 64 };

/* Closing both ends passes an end of file forwards, and a failed write backwards. */
static void stop(struct pump *pump)
{
    loop_close(pump->loop, &pump->from);
    loop_close(pump->loop, &pump->to);
}

static bool fill(struct pump *pump)
{
    char bytes[BLOCK];
    ssize_t size = read(pump->from.fd, bytes, sizeof bytes);
    if (size > 0 && pump->convert)
        pump->convert(pump, bytes, (size_t)size);
    else if (size > 0)
        buffer_add(&pump->pending, bytes, (size_t)size);
    else if (size == 0 || errno != EAGAIN)
        stop(pump);
    return size > 0;
}

static void flush(struct pump *pump)
{
    ssize_t size = write(pump->to.fd, pump->pending.bytes, pump->pending.size);
    if (size >= 0) {
        buffer_drop(&pump->pending, (size_t)size);
    } else if (errno != EAGAIN) {
        pump->error = errno;
        stop(pump);
    }
}

static void choose_wait(struct pump *pump)
{
    if (pump->from.fd < 0)
        return;
    bool reading = !pump->pending.size && !pump->paused;
    /* A regular file cannot be waited for, and is always ready. */
    bool always = loop_watch(pump->loop, &pump->from, reading ? EPOLLIN : 0) < 0;
    if (loop_watch(pump->loop, &pump->to, pump->pending.size || always ? EPOLLOUT : 0) < 0)
        pump_drain(pump);
}

static void move(struct pump *pump)
{
    if (!pump->pending.size && !pump->paused)
        fill(pump);
    if (pump->pending.size && pump->to.fd >= 0)
        flush(pump);
    choose_wait(pump);
}

static void readable(struct watcher *watcher, uint32_t events)
{
    (void)events;
    move(OWNER(watcher, struct pump, from));
}

static void writable(struct watcher *watcher, uint32_t events)
{
    (void)events;
    move(OWNER(watcher, struct pump, to));
}

void pump_start(struct pump *pump, struct loop *loop, int from, int to)
{
    pump->loop = loop;
    pump->from = (struct watcher){from, readable};
    pump->to = (struct watcher){to, writable};
    choose_wait(pump);
}

void pump_pause(struct pump *pump, bool paused)
{
    pump->paused = paused;
    if (pump->loop)
        choose_wait(pump);
}

void pump_drain(struct pump *pump)
{
    /* Counted, since a stopped command may have left a job that writes on. */
    for (int turn = 0; pump->loop && pump->from.fd >= 0 && turn < DRAIN_MAX; turn++) {
        pump->error = -file_write_all(pump->to.fd, pump->pending.bytes, pump->pending.size);
        buffer_drop(&pump->pending, pump->pending.size);
        if (pump->error)
            stop(pump);
        else if (turn + 1 == DRAIN_MAX || !fill(pump))
            break;
    }
    if (pump->loop && pump->from.fd >= 0 && !pump->from.events)
        loop_watch(pump->loop, &pump->from, pump->paused ? 0 : EPOLLIN);
}
