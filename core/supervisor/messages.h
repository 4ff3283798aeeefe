/* hutch's own words while the command runs. They wait for a slow reader, and for a program that has
 * the screen to itself. */
#pragma once

#include "base/outlet.h"
#include "loader/plugins.h"
#include "tty/terminal.h"

struct messages {
    struct loader *loader;
    struct terminal *terminal;
    struct outlet outlet;
    int *client;      /* a descriptor, or NULL */
    int64_t notified; /* when the desktop was last told */
};

/* From now on, reports go through the outlet. The first three members are the caller's to set.
 * While there is a `client`, that file gets the first warning of the loop or its children, and the
 * outlet none. */
void messages_start(struct messages *messages);
/* Says what the command's last screen left to say. */
void messages_add_last(const struct messages *messages);
