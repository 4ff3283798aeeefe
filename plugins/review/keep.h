/* What an apply replaces goes into another store, as the changes that would take it back. For
 * `apply` that is an undo store, and for `undo` the pending review. So one machinery does both. */
#pragma once

#include "changes.h"
#include "update.h"

/* The stores that can take back a project's last apply, not yet loaded. */
struct strings keep_undo_stores(struct tools *tools, const char *project);
/* Whether that apply was cut short. */
bool keep_is_open(struct tools *tools, const char *project);

/* These return the store that failed, or NULL. */

/* Sets each scan's `keep`. Unless the last apply was cut short, what could take it back goes. */
struct store *keep_begin(const struct changes *changes);
/* Saves them, and waits until their disk has them. */
struct store *keep_save(const struct changes *changes);
struct store *keep_end(const struct changes *changes);

/* Notes the reverse of the updates. Returns 0 or a negative errno. */
int keep_updates(struct updates *updates);
