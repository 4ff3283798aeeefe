/* Programs that plugins run on the host. Failures are negative errnos, and are not reported. */
#pragma once

#include "loader/plugins.h"

/* Never a file that the sandbox or the project could have put there. */
const char *program_find(struct arena *arena, const struct plan *plan, const char *name);
/* Returns the exit status. Any thread may call it. */
int program_run(struct loader *loader, const struct hutch_program *program, const char **output,
                const char **errors);
/* Returns the read end of its output. */
int program_spawn(struct loader *loader, const struct hutch_program *program);
