/* Gets the repositories of a settled store ready for a run. */
#pragma once

#include "scan.h"

/* Takes note of the host's refs and indexes, and writes the layer's ref files anew from the record,
 * so that the sandbox sees its earlier changes over what the host has now. */
int start_repositories(const struct scan *scan);
/* Keeps a copy of the index of the host's git folder, as the base of what follows. */
int start_keep_index(struct store *store, const char *git_folder);
