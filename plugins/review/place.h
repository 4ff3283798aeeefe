/* Carries changes from a layer to the host. All that needs room is done before the host's files are
 * touched, which then takes only renames. Calls return 0, -ESTALE if the host's file is no longer
 * the one that was scanned, or another negative errno. */
#pragma once

#include "scan.h"

/* Whether a rename can take a file from the store's layer to its folder, and back. */
bool place_can_move(const struct store *store);
/* Builds the new file in the store's draft folder on the host. */
int place_draft(struct entry *entry);
/* Removes that again, from a folder that is itself a draft. */
void place_withdraw(struct entry *entry);
/* Puts in the layer of `keep` what would take the change back. -EEXIST if `keep` is a pending
 * review that has a change there. */
int place_keep(const struct entry *entry, const struct store *keep);
/* Whether the host's file must go first, as no rename can replace it. */
bool place_needs_removal(const struct entry *entry);
int place_remove(struct entry *entry, const struct store *keep);
int place_put(const struct entry *entry);
/* Removes the draft folder, and what an interrupted apply left on the host. */
void place_sweep(const struct scan *scan);
