/* --memory and --cpus. They need a cgroup that the user may write: one that was delegated, or a
 * scope that the user's service manager makes. */
#pragma once

#include "loader/plugins.h"

/* Applies them to init. `made` becomes a folder to remove afterwards, if there is one. */
int cgroup_enter(struct loader *loader, pid_t init, const char **made);
