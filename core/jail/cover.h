/* Mounts covers over paths inside. `root` is the sandbox's. */
#pragma once

#include "plan/plan.h"

/* Makes and opens INSIDE_TOOLS. */
int cover_make_tools(int root, int *tools);
/* At the start, while the root can still be written. It opens the folder for covers' parents. */
int cover_all(const struct plan *plan, int root, int tools, int *parents);
/* Whether a cover is missing from a place where it should stand. Anyone may ask. */
bool cover_is_missing(const struct plan *plan, int root, const struct cover *cover);
/* Later, from a process that has joined the user and mount namespaces. `stage` is `root`, or a
 * folder that stands for it and has no cover yet. */
int cover_again(const struct plan *plan, int root, int stage, int parents,
                struct cover *const *covers, size_t count);
