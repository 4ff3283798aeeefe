/* Carries one change from the layer to the host. Each call returns 0, -ESTALE if the host's file
 * is no longer the one that was scanned, or another negative errno. */
#pragma once

#include "scan.h"

/* Whether the host's file must go first, as no rename can replace it. */
bool place_needs_removal(const struct entry *entry);
int place_remove(const struct store *store, struct entry *entry);
/* The file is built under the store's draft name and renamed, so it is never seen half made. */
int place_put(const struct store *store, const struct entry *entry);
/* Removes what an interrupted place_put left on the host. */
void place_sweep(const struct scan *scan);
