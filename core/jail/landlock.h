/* Landlock: a second wall behind the mounts, and a fence around signals and abstract sockets. */
#pragma once

#include "plan/plan.h"

/* The ABI that each part needs. Before REFER, file rules would break rename. */
enum { LANDLOCK_FILES = 2, LANDLOCK_SCOPES = 6 };

/* 0 if the kernel has none. */
int landlock_abi(void);
/* Refuses or warns about the parts that this kernel lacks. */
int landlock_check(const struct plan *plan);
/* Both need no_new_privs. The first runs in the new root. */
int landlock_confine(const struct plan *plan);
int landlock_confine_service(const char *const *readable);
