/* Mounts guards over paths inside. `root` is the sandbox's. */
#pragma once

#include "plan/plan.h"

/* At the start, while the root can still be written. The caller gets `holds` to keep. */
int cover_all(const struct plan *plan, int root, int *holds);
/* Whether a guard is missing from a place where it should stand. Anyone may ask. */
bool cover_is_missing(const struct plan *plan, int root, const struct guard *guard);
/* Later, from a process that has joined the user and mount namespaces. */
int cover_again(const struct plan *plan, int root, int holds, struct guard *const *guards,
                size_t count);
