/* The links that a path leads through: whoever can replace one decides where the path ends. */
#pragma once

#include "helpers/text.h"

/* Resolves `path` from the real folder `base`, as far as it exists, and adds the real path of each
 * link on the way to `links`. Returns the real path, or NULL for a loop. */
char *link_chain(struct arena *arena, const char *base, const char *path, struct strings *links);
