/* Mounts made while the command runs. */
#pragma once

#include "jail/jail.h"

/* Shows a bind that has been added to the plan. Its covers stand before anything inside sees it.
 * The caller ends up in the sandbox's namespaces, so it is a process made for this. */
int live_bind(const struct jail *jail, struct plan *plan, const struct mount *mount);
/* Mounts a cover that has been added to the plan. */
int live_cover(const struct jail *jail, const struct plan *plan, struct cover **covers,
               size_t count);
