/* Which changes apply leaves alone until they are named. Globs and paths are absolute. */
#pragma once

#include <sys/types.h>

#include "helpers/text.h"

/* Whether a glob matches the path, or the path could lead a matching name elsewhere once it has
 * the mode `new`. A folder runs nothing, so it is never held itself. */
bool hold_covers(const char *const *globs, const char *path, mode_t old, mode_t new);
/* Whether a glob takes in the folder with all that it holds. */
bool hold_covers_tree(const char *const *globs, const char *folder);
