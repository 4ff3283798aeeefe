/* Options that `hutch allow` gives to a running sandbox, one at a time. */
#pragma once

#include "supervisor/events.h"
#include "supervisor/keeper.h"

struct grant {
    const char *option, *value;
    const struct mount *map; /* in the plan, and for the caller to mount; or NULL */

    bool begun;
    struct plugin *owner; /* of the option, or NULL */
    size_t told;          /* how many plugins are done with it */
    size_t mount_count;   /* before it; 0 if the plan was not touched */
    struct mount *replaced, before;
};

/* The first two members are the caller's to set. After -EINPROGRESS, call it again later. */
int grant_prepare(struct keeper *keeper, struct grant *grant);
/* Follows whatever that returned. One that is not `given` leaves the run as it was. */
void grant_end(struct keeper *keeper, struct events *events, const struct grant *grant, bool given);
