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
    bool *failed;
    void (*appeared)(struct plugin *plugin, const char *path);

    struct walker walker;
    struct watcher inotify;
    struct timer timer;
    bool polling, scanning, ended;
    struct watched_folder *folders; /* by watch descriptor */
    size_t folder_count;
    struct arena batch;
    struct table seen;
    struct cover **missing;
    const struct pattern **changed;
    size_t missing_count, changed_count;
};

/* The members down to `appeared` are the caller's to set. */
void watch_start(struct watch *watch);
/* Forks a process that keeps the covers standing until it is killed. Returns its id, or -1. */
pid_t watch_stand_in(struct watch *watch);
void watch_stop(struct watch *watch);
/* Tells plugins of each watched name that exists. */
void watch_look_last(struct watch *watch);
