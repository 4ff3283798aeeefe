/* /run/hutch/README: tells whoever is inside what the sandbox has, and what it was refused. */
#pragma once

#include "plan/plan.h"

/* Returns the file, to add lines to; or a negative errno, where a map has that place. */
int summary_write(const struct plan *plan, int root);
PRINTF(2) void summary_add(int summary, const char *format, ...);
