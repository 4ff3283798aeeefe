/* The process that keeps covers standing. It waits for nobody, and nobody waits for it: a long
 * search does not hold up the loop, and it goes on while hutch is stopped. */
#pragma once

#include "jail/jail.h"
#include "loader/plugins.h"

struct keeper {
    struct loader *loader;
    const struct jail *jail;

    struct timer arming;
    struct watcher channel;
    pid_t pid; /* or 0 */
};

/* Starts it, or a new one that knows the plan as it is then, a little later. The members above
 * `arming` are the caller's to set. */
void keeper_arm(struct keeper *keeper);
/* Starts it now, if it is not running. */
void keeper_start(struct keeper *keeper);
/* Hears its last words, and ends it. */
void keeper_stop(struct keeper *keeper);
/* Tells plugins of each watched name that exists. */
void keeper_look_last(const struct keeper *keeper);
