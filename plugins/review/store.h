/* One folder's pending changes in hutch's state: an overlayfs layer, and a record of what the host
 * held when each change was made. docs/review.md gives the format. */
#pragma once

#include "repository.h"
#include "tools.h"

/* A new, ignored folder that holds nothing to decide on, so that no scan need enter it. */
struct whole {
    const char *path;
    uint64_t files, folders, bytes;
};

struct store {
    struct tools *tools;
    struct arena *arena;
    const char *path;             /* the store's own folder */
    const char *project, *folder; /* where the run started, and what it changed */
    const char *draft;            /* the name under which apply builds a file on the host */
    int64_t since;                /* nanoseconds: when a run that is not yet settled began, or 0 */
    struct strings hold;          /* absolute globs */
    struct strings except;        /* absolute globs that are not held after all */
    struct map bases;             /* by path: the host's state when the sandbox changed it */
    struct whole *wholes;         /* in the order of a scan */
    size_t whole_count;
    struct repository **repositories;
    size_t repository_count;
    bool undoes; /* the layer has what an apply replaced */
    int lock, host, upper;
    const char *error; /* what the first failure was */
};

/* The folder that holds a project's stores. */
const char *store_group(struct arena *arena, const char *state, const char *project);
/* A store that is not yet loaded. It need not exist. */
struct store *store_at(struct tools *tools, const char *path);
struct store *store_for(struct tools *tools, const char *state, const char *project,
                        const char *folder);

/* These return 0 or a negative errno, and then `error` is set. */

/* Makes the store if need be, and keeps other runs and commands from changing it until exit. */
int store_lock(struct store *store);
/* Without a record, `folder` stays as it was. */
int store_load(struct store *store);
int store_save(struct store *store);
/* Opens `host` and `upper`. The latter stays -1 if no run has made it. */
int store_open(struct store *store);
/* Makes `upper` after that, if it is missing. */
int store_make_layer(struct store *store);
int store_remove(struct store *store);

/* Sets `error` to the text and what `code` means, and returns -code. */
__attribute__((format(printf, 3, 4))) int store_fail(struct store *store, int code,
                                                     const char *format, ...);
/* Whether the user has changed the host's folder after this is told by file times. It is a time
 * after that of every change so far, and not after that of any to come. */
int64_t store_dividing_time(void);
void store_add_hold(struct store *store, const char *glob);
struct repository *store_repository(const struct store *store, const char *path);
struct repository *store_add_repository(struct store *store, const char *path);
/* Where the store keeps a file of some kind, "start" or "base", for a path. */
const char *store_file(const struct store *store, const char *kind, const char *path);
