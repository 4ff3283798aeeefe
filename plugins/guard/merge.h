/* Carries the harmless changes of one git configuration over to another. */
#pragma once

#include "helpers/git_config.h"

/* A configuration's settings in order of key, and those of one key in their own order. */
struct table {
    const struct git_setting **sorted;
    size_t count;
};

struct table table_make(struct arena *arena, const struct git_config *config);
/* The part of a table that has this key. */
struct table table_find(struct table table, const char *key);
/* Whether two such parts have the same values. */
bool table_equal(struct table a, struct table b);

struct edition {
    struct table before, after;
    const char *work_tree; /* the one value that core.worktree may take; or NULL */
};

/* Whether a key may change at all, and whether it may take this value. No harmless setting makes
 * git start a program, read further settings or enter another repository. */
bool harmless_key(const struct git_setting *setting);
bool harmless_value(const struct git_setting *setting, const struct edition *edition);

/* Whether git is known to start a program for a setting, or to read more settings. */
bool runs_program(const struct git_setting *setting);

struct merge {
    /* Three texts: how the file was, what the sandbox made of it, and the one to change. */
    const char *base, *changed, *target;
    const char *work_tree; /* as in `struct edition` */

    const char *result;
    struct strings kept, dropped, conflicts; /* keys; in a conflict the target's own change wins */
};

/* Fills the last four members. The rest of the target keeps its comments and layout. Returns 0, or
 * the error of git_config_parse. */
int merge_run(struct arena *arena, struct merge *merge);
/* `text`, with these keys as they are in `base`; NULL if either does not parse. */
const char *merge_undo(struct arena *arena, const char *base, const char *text,
                       const char *const *keys);
