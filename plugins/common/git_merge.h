/* Carries the harmless changes of one git configuration over to another. */
#pragma once

#include "git_harmless.h"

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
