/* The version of a file that the sandbox started from, and merging with it. */
#pragma once

#include "git.h"
#include "helpers/git_repository.h"

enum { TEXT_MAX = 4 * 1024 * 1024 };

/* At a launch: keeps a work tree's uncommitted edits, for which git has no origin to give. The copy
 * of its index must have been made. */
void origin_keep_edits(struct store *store, const struct git_repository *repository);
/* Keeps the origin of each newly changed file, as far as there is room, and drops those of files
 * that are no longer pending. Call it before the store's bases are replaced. */
void origin_update(const struct scan *scan);
/* The kept text, or NULL. */
char *origin_read(const struct entry *entry, size_t *size);
/* Clears a conflict, and may set `merged`, if both sides' changes to `base` fit together. */
void origin_merge(struct entry *entry, const char *base, size_t size);
/* The same with the kept text. */
void origin_merge_kept(struct entry *entry);
/* Writes `merged` over the text of a copy of the file. Returns 0 or a negative errno. */
int origin_write_merged(const struct entry *entry, int folder, const char *name);
/* At a launch: merges the host's newer changes into the layer's files, or a commit made inside
 * would take them back. The store must be settled, and again if this returns true. */
bool origin_catch_up(const struct scan *scan);
