/* Hears of changes on the loop, and has a job look at each, one at a time and in order. The job has
 * the plugin's arena, the scope, the records and what is known to itself. */
#pragma once

#include <sys/queue.h>

#include "urgent.h"

struct watch {
    enum { PLACE, TOP, INDEX, WORKTREES, FOLLOWED, ERRAND } role;
    const char *path; /* the place, the work tree, or the list of worktrees */
    enum kind kind;
    const char *name; /* what the host watches */
    struct live *live;
    unsigned tries;
    bool due;
    STAILQ_ENTRY(watch) next;
};

/* What a job leaves for the loop. */
struct turn {
    struct watch *watch;
    struct arena arena;
    struct strings events;
    struct strings hidden; /* the git folders of worktrees */
    bool unfinished;       /* git is still making one */
};

struct live {
    struct scope *scope;
    struct urgent urgent;
    struct map watches; /* by name */
    struct watch followed;
    STAILQ_HEAD(, watch) due;
    bool busy; /* a job runs, or is about to */
    struct turn turn;
    struct watch errand;
    hutch_task errand_job, errand_done;
};

void live_init(struct live *live, struct scope *scope, const struct records *records,
               struct known *known);
/* Watches the places and repositories that were found; live_plan adds the project's own names. */
void live_watch(struct live *live, const struct finds *finds);
void live_plan(struct live *live, const struct finds *finds);
/* For the `appeared` hook. */
int32_t live_appeared(struct live *live, const char *path);
/* Gives another job its turn among these, one at a time. Both tasks get the plugin's data. */
void live_add_errand(struct live *live, hutch_task task, hutch_task done);
/* Looks at what was still due when the command ended. */
void live_finish(struct live *live);
