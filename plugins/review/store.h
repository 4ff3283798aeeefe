/* One folder's pending changes in hutch's state: an overlayfs layer, and a record of what the host
 * held when each change was made. docs/review.md gives the format. */
#pragma once

#include "helpers/text.h"

struct base {
    const char *path, *state;
};

struct store {
    struct arena *arena;
    const char *path;             /* the store's own folder */
    const char *project, *folder; /* where the run started, and what it changed */
    const char *draft;            /* the name under which apply builds a file on the host */
    int64_t since;                /* nanoseconds: when a run that is not yet settled began, or 0 */
    struct strings hold;          /* absolute globs */
    struct base *bases;           /* sorted by path */
    size_t base_count;
    int lock, host, upper;
    const char *error; /* what the first failure was */
};

/* The folder that holds a project's stores. */
const char *store_group(struct arena *arena, const char *state, const char *project);
/* A store that is not yet loaded. It need not exist. */
struct store *store_at(struct arena *arena, const char *path);
struct store *store_for(struct arena *arena, const char *state, const char *project,
                        const char *folder);

/* These return 0 or a negative errno, and then `error` is set. */

/* Makes the store if need be, and keeps other runs and commands from changing it until exit. */
int store_lock(struct store *store);
/* Without a record, `folder` stays as it was. */
int store_load(struct store *store);
int store_save(struct store *store);
/* Opens `host` and `upper`. The latter stays -1 if no run has made it. */
int store_open(struct store *store);
int store_remove(struct store *store);

/* Sets `error` to the text and what `code` means, and returns -code. */
__attribute__((format(printf, 3, 4))) int store_fail(struct store *store, int code,
                                                     const char *format, ...);
/* The recorded state of a path on the host, or NULL. */
const char *store_base(const struct store *store, const char *path);
void store_set_bases(struct store *store, struct base *bases, size_t count);
