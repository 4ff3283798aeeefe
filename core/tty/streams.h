/* Descriptors 0, 1 and 2, judged one by one. A terminal becomes the command's own, a pipe stays,
 * and a file goes through a pipe: reopened by /proc/self/fd, it would be outside the walls. */
#pragma once

#include <pthread.h>

#include "jail/orders.h"
#include "tty/terminal.h"

struct streams {
    struct terminal terminal;
    int shown_on; /* the descriptor that the terminal's output goes to */
    struct pump files[3];
    int unread; /* the command's end of the pipe from a file, or -1 */

    /* A disk or a socket may stall, so the files have a loop and a thread of their own. */
    struct loop loop;
    struct watcher stop; /* -1 if there is no such thread */
    pthread_t thread;
};

#define NO_STREAMS ((struct streams){{-1, -1}, .unread = -1, .loop.epoll = -1, .stop.fd = -1})

int streams_open(struct streams *streams, bool filtering, struct inheritance *inheritance);
/* Closes the supervisor's copies of what init has been given, and starts to copy. */
int streams_hand_over(struct streams *streams, struct inheritance *inheritance);
/* Delivers the last output. Fails if a file could not take all of it. */
int streams_close(struct streams *streams);
