/* The draft: the core's own mounts, which init builds while plugins finish the plan. Only the
 * finished plan decides what is shown, so a draft that it contradicts is thrown away. */
#pragma once

#include "jail/root.h"

/* A plan of mounts alone, parents first. */
struct plan draft_of(const struct plan *unfinished);
/* Whether adding the plan's other mounts to the draft that `root` has gives the plan's tree. */
bool draft_holds(const struct root *root, const struct plan *plan);
