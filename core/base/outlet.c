#include "base/outlet.h"

#include <fcntl.h>
#include <poll.h>
#include <time.h>

#include "base/work.h"
#include "helpers/file.h"

enum { LOOK_AGAIN_MS = 100 };

static void *write_queue(void *argument)
{
    struct outlet *outlet = argument;
    pthread_mutex_lock(&outlet->lock);
    while (outlet->queue.size && !outlet->paused) {
        auto_buffer struct buffer lines = outlet->queue;
        outlet->queue = (struct buffer){0};
        pthread_mutex_unlock(&outlet->lock);
        file_write_all(outlet->fd, lines.bytes, lines.size);
        pthread_mutex_lock(&outlet->lock);
    }
    outlet->writing = false;
    pthread_cond_broadcast(&outlet->emptied);
    pthread_mutex_unlock(&outlet->lock);
    return NULL;
}

static void wake_and_unlock(struct outlet *outlet)
{
    pthread_t thread;
    if (!outlet->writing && !outlet->paused && outlet->queue.size &&
        thread_start(&thread, write_queue, outlet) == 0) {
        outlet->writing = true;
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&outlet->lock);
}

void outlet_add(struct outlet *outlet, const char *line, bool vital)
{
    pthread_mutex_lock(&outlet->lock);
    if (vital || outlet->queue.size < OUTLET_MAX)
        buffer_add_text(&outlet->queue, line);
    else
        outlet->dropped++;
    wake_and_unlock(outlet);
}

void outlet_pause(struct outlet *outlet, bool paused)
{
    pthread_mutex_lock(&outlet->lock);
    outlet->paused = paused;
    wake_and_unlock(outlet);
}

static bool has_room(const struct outlet *outlet)
{
    return poll(&(struct pollfd){outlet->fd, POLLOUT}, 1, 0) > 0;
}

bool outlet_flush(struct outlet *outlet, int seconds)
{
    outlet_pause(outlet, false);
    int64_t deadline = now() + 1000 * (int64_t)seconds;
    pthread_mutex_lock(&outlet->lock);
    for (;;) {
        /* A pipe that is read only after hutch has ended can be made to hold the rest. */
        if (!has_room(outlet) && fcntl(outlet->fd, F_GETPIPE_SZ) < 4 * OUTLET_MAX)
            fcntl(outlet->fd, F_SETPIPE_SZ, 4 * OUTLET_MAX);
        if (!outlet->writing || now() >= deadline)
            break;
        int64_t next = now() + LOOK_AGAIN_MS;
        pthread_cond_clockwait(&outlet->emptied, &outlet->lock, CLOCK_MONOTONIC,
                               &(struct timespec){next / 1000, next % 1000 * 1000000});
    }
    bool written = !outlet->writing;
    pthread_mutex_unlock(&outlet->lock);
    return written && has_room(outlet);
}
