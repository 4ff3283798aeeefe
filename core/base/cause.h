/* Who wants something. That decides what the organisation's ceiling does to it. */
#pragma once

#include <stdbool.h>

struct cause {
    const char *origin; /* as a message names it */
    bool user;          /* the user's own option, file or plugin, which "forbid" binds */
    bool typed;         /* it is refused, where anything else gives way */
    bool enforced;
};
