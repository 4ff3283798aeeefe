/* Keeps covers standing while the host changes files. Saving by rename drops a mount, and a new
 * file never had one. */
#pragma once

#include "base/loop.h"
#include "jail/jail.h"
#include "plan/walk.h"

struct watch {
    struct plan *plan;
    const struct jail *jail;
    struct loop *loop;
    char *changed; /* for each pattern that a plugin watches, set when it matches anew */
    bool has_news, failed;

    struct walker walker;
    struct watcher inotify;
    struct timer timer;
    bool polling, scanning;
    struct watched_folder *folders; /* by watch descriptor */
    size_t folder_count;
    struct arena batch;
    struct table seen;
    struct cover **missing;
    size_t missing_count;
};

/* The members down to `changed` are the caller's to set. */
void watch_start(struct watch *watch);
