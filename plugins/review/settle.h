/* Keeps a layer down to the changes that are pending. */
#pragma once

#include "scan.h"

/* Records the host's side of each change, turns opaque folders into single deletions, and drops
 * from the layer what the host has too. What the sandbox would see stays the same at every step.
 * The store must be locked and open. Returns the number of changes, or a negative errno. */
long settle(struct store *store, struct scan *scan);
/* After that, saves the record, and drops the files of git's that it makes needless. */
int settle_save(const struct scan *scan);
/* Both; but a store with no changes is removed. */
int settle_and_save(struct store *store);
