/* The version of a file that the sandbox started from, and merging with it. */
#pragma once

#include "git.h"

enum { TEXT_MAX = 4 * 1024 * 1024 };

/* Keeps the origin of each newly changed file, as far as there is room, and drops those of files
 * that are no longer pending. Call it before the store's bases are replaced. */
void origin_update(const struct scan *scan);
/* The kept text, or NULL. */
char *origin_read(const struct entry *entry, size_t *size);
/* Clears a conflict, and may set `merged`, if both sides' changes to `base` fit together. */
void origin_merge(struct entry *entry, const char *base, size_t size);
/* The same with the kept text. */
void origin_merge_kept(struct entry *entry);
