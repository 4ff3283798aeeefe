/* The plan as --dry-run shows it. No variable's value and no file's bytes are part of it. */
#pragma once

#include "plan/plan.h"

const char *plan_json(const struct plan *plan);
/* With `only`, just the entries that this requester added. */
void plan_write_table(struct buffer *out, const struct plan *plan, const char *const *only);
