/* Applies the selected changes, in an order that a crash at any step leaves repairable:
 * objects, drafts, what takes it back, files, refs, indexes and HEADs, and last the layer. */
#pragma once

#include "changes.h"

/* The first step, which changes nothing that a user sees. */
void transfer_objects(const struct changes *changes);
/* The rest. Each change ends up done or with an obstacle. Returns a failure that stopped it all, or
 * NULL. `replaced` counts the refs that were made to keep commits reachable. */
const char *transfer(const struct changes *changes, size_t *replaced);
