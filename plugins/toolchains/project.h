/* What the project's own files say about toolchains. The sandbox may have written them, so they
 * only choose among the installations that the table names. */
#pragma once

#include "memory.h"
#include "table.h"

/* Shows the installations that the project's environments lead to, or that its files call for. */
void project_choose(hutch *h, struct table *table);
/* Whether the project has one of these paths. */
bool project_has(hutch *h, const char *const *names);
/* Warns, once for a project, where its packages are hard links to files of the host's store. */
void project_check_links(struct memory *memory, const struct table *table);
