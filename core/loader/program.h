/* Programs that plugins run on the host. Failures are negative errnos, and are not reported. */
#pragma once

#include "base/loop.h"
#include "plan/plan.h"

/* Never a file that the sandbox or the project could have put there. */
const char *program_find(const struct plan *plan, const char *name);
/* Returns the exit status. */
int program_run(const struct plan *plan, const struct hutch_program *program, const char **output,
                const char **errors);
/* Returns the read end of its output. */
int program_spawn(const struct plan *plan, struct loop *loop, const struct hutch_program *program);
