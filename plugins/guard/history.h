/* Comparing, with git's help: what came by a commit, and what only git holds so far. */
#pragma once

#include "compare.h"

/* A file that the host would run after a checkout. */
struct unseen {
    const char *path; /* or NULL, if the commits of `where` could not be read */
    const char *where;
};

struct unseens {
    struct unseen *items;
    size_t count;
};

/* Fills in each change's `git`. */
void history_track(const struct scope *scope, const struct changes *changes);
/* Adds those of these tracked files whose staged version is neither HEAD's nor the launch's. */
void history_staged(const struct scope *scope, const struct records *records,
                    const struct strings *paths, struct unseens *found);
/* Adds what changed in the refs and stashes that were made or moved. */
void history_refs(const struct scope *scope, const struct records *records, struct unseens *found);
