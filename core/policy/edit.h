/* Changes a policy file by inserting text, so that its comments and layout stay. */
#pragma once

#include "helpers/arena.h"

/* Adds a string to a top-level list, unless it is there. The file may be absent, or a link. */
int policy_append(struct arena *arena, const char *path, const char *key, const char *item);
