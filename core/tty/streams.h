/* Descriptors 0, 1 and 2, judged one by one. A terminal becomes the command's own, a pipe stays,
 * and a file goes through a pipe: reopened by /proc/self/fd, it would be outside the walls. */
#pragma once

#include "jail/jail.h"
#include "tty/terminal.h"

struct streams {
    struct terminal terminal;
    int shown_on; /* the descriptor that the terminal's output goes to */
    struct pump files[3];
    int unread; /* the command's end of the pipe from a file, or -1 */
};

int streams_open(struct streams *streams, struct loop *loop, bool filtering,
                 struct inheritance *inheritance);
/* Closes the supervisor's copies of what init has inherited. */
void streams_hand_over(struct streams *streams, struct inheritance *inheritance);
/* Delivers the last output. Fails if a file could not take all of it. */
int streams_close(struct streams *streams);
