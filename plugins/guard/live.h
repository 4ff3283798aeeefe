/* Hears of changes on the loop, and has a job look at each, one at a time and in order. The job has
 * the plugin's arena, the scope, the records and what is known to itself. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "urgent.h"

struct watch {
    enum { PLACE, TOP, INDEX, WORKTREES, FOLLOWED } role;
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
    struct strings events, warnings;
    struct strings hidden; /* the git folders of worktrees */
    bool unfinished;       /* git is still making one */
};

struct live {
    const struct scope *scope;
    struct urgent urgent;
    struct map watches; /* by name */
    struct watch followed;
    STAILQ_HEAD(, watch) due;
    bool busy; /* a job runs, or is about to */
    struct turn turn;
    /* A job calls no host function while it has this, as a grant waits for it with hutch's own. */
    pthread_mutex_t lock;
    struct view view;
    bool view_is_current;
};

void live_init(struct live *live, const struct scope *scope, const struct records *records,
               struct known *known);
/* Watches the places and repositories that were found; live_plan adds the project's own names. */
void live_watch(struct live *live, const struct finds *finds);
void live_plan(struct live *live, const struct finds *finds);
/* For the `appeared` hook. */
int32_t live_appeared(struct live *live, const char *path);
/* A map is about to be added. */
void live_forget_view(struct live *live);
/* Between these two no job runs, so the loop may use what is otherwise the job's. */
void live_pause(struct live *live);
void live_resume(struct live *live);
/* Looks at what was still due when the command ended. */
void live_finish(struct live *live);
