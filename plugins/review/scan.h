/* Compares what the sandbox left in a store's layer with what the host has now. */
#pragma once

#include <sys/stat.h>

#include "store.h"

struct entry {
    struct store *store;
    struct entry *parent; /* NULL at the top */
    const char *path;     /* relative to the store's folder */
    mode_t old, new;      /* on the host, and as the sandbox left it; 0 where it is absent */
    off_t old_size, new_size;
    const char *state;         /* the host's file now */
    const char *base;          /* the host's file when the sandbox changed it */
    const struct whole *whole; /* the folder was not entered, as the record sums it up */
    bool in_layer;             /* otherwise an opaque or deleted folder above hides it */
    bool opaque;               /* the layer's folder carries the mark */
    bool tied;                 /* the layer's file has other names, or the kernel's attributes */
    bool differs;              /* there is something to apply */
    bool conflict;             /* and the host has changed it too */
    bool too_deep;             /* a folder that was not entered */

    /* From survey. */
    bool held;
    bool suspect;                  /* a name on its path occurs in a glob of `hold` */
    struct repository *repository; /* whose folder it lies in */
    bool git_data;                 /* it is applied as part of the repository, not as a file */
    bool large_file;               /* it lies in LFS's store, which only gains files */
    struct entry *git_folder;      /* the top of a git folder that goes as files, all together */
    struct checkout *checkout;     /* which it belongs to, if the sandbox changed that */
    bool tracked;                  /* the checkout cannot arrive without it */

    /* For the subcommands. */
    const char *merged; /* a file that has both sides' changes */
    struct entry *moved_to,
        *moved_from;       /* where the host's content went; the reverse, if renamed */
    struct entry *ignored; /* the ignored folder that stands for it in a list */
    struct entry *swap;    /* the folder that replaces a file, or the reverse */
    struct group group;    /* of those that have it as `swap` or `git_folder` */
    bool selected, named, forced, done;
    bool carried; /* it arrives in a commit, not as a file */
    bool waits;   /* its obstacle is a held file */
    const char *obstacle;
    const char *draft; /* where it is built, below the store's draft folder */
};

/* A folder comes just before what it holds, which is sorted by name. */
struct scan {
    struct store *store;
    struct entry **entries;
    size_t count;
    struct store *keep; /* gets what an apply replaces, once that is opened */
};

/* Changes nothing, so it may run while a sandbox does. The store must be open. */
int scan_store(struct store *store, struct scan *scan);
/* What `state` would be for a name now, or NULL with errno set. */
const char *scan_state(struct arena *arena, int folder, const char *name);
/* Whether a file in `state` is still the one that `base` describes. */
bool state_matches(const char *base, const char *state);
const char *entry_host_path(const struct entry *entry);
/* The path as it is shown: relative if it is in the project. */
const char *store_shown_path(const struct store *store, const char *path);
const char *entry_shown_path(const struct entry *entry);
/* What is left of its path below a relative folder, which may be ""; or NULL. */
const char *entry_within(const struct entry *entry, const char *folder);
/* Whether `merged` has changes of the host's too. */
bool entry_was_merged(const struct entry *entry);
/* Whether it is a change that is listed and applied as a file. */
bool entry_pending(const struct entry *entry);
/* The number of names that it stands for. */
uint64_t entry_weight(const struct entry *entry);
/* Adds it to a sum. */
void entry_count(const struct entry *entry, struct whole *sum);
/* The entry of a path, or NULL. */
struct entry *scan_find(const struct scan *scan, const char *path);

#define OPAQUE_MARK "user.overlay.opaque"
