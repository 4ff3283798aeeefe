/* What a review knows of a git repository that the host has in a reviewed folder. The layer's ref
 * files mean something only together with the host's, which change. So they are read once, when a
 * run ends, and from then on this record says what the sandbox did. */
#pragma once

#include "helpers/buffer.h"
#include "helpers/json.h"
#include "map.h"

/* Changes that are applied together or not at all. */
struct group {
    const char *obstacle;
    bool selected;
    bool waits; /* the obstacle is a held file */
};

/* A ref, a HEAD, or one stash as "refs/stash@{ID}". A value is an object's name, "ref: NAME", or ""
 * if there is no such ref. */
struct ref {
    const char *name;   /* its path in the repository's folder */
    const char *base;   /* when the sandbox found it; NULL if that is not known */
    const char *inside; /* as the sandbox left it */
    const char *note;   /* of a stash: its place in the list, a space, and its line of the log */
    /* While a run goes on: what packed-refs had for it, and whether the layer had a file for it. */
    const char *packed;
    bool laid;

    /* Not stored. */
    const char *host;
    enum { REF_AS_IT_IS, REF_TAKEN, REF_BESIDE } outcome;
    const char *beside; /* where the sandbox's value went, as the host's stayed; or NULL */
    struct group *group;
    bool selected, named, done;
    const char *obstacle;
};

/* A HEAD, with an index and a work tree unless the repository is bare. */
struct checkout {
    const char *prefix; /* of its files in the repository's folder: "" or "worktrees/NAME/" */
    const char *top;    /* the work tree; or NULL */
    const char *commit; /* HEAD's when the sandbox found it; NULL if that is not known */
    bool staged;        /* the sandbox changed what the index lists */

    /* Not stored. */
    struct repository *repository;
    struct map files;    /* the sandbox's index, once it is read */
    struct map skipped;  /* its paths that are left out of the work tree */
    struct map intended; /* those that `git add -N` only announced */
    bool files_read, removed, busy, index_forced;
    enum {
        CHECKOUT_STILL,   /* the sandbox changed neither HEAD nor the index */
        CHECKOUT_STAGED,  /* the index alone */
        CHECKOUT_FOLLOWS, /* the host's HEAD goes where the sandbox's went */
        CHECKOUT_APART,   /* both moved, so the host's stays */
    } outcome;
    struct map updates; /* for the host's index, by path; "" removes */
    const char *host_commit;
    bool locked, done;
    struct group group;
};

struct repository {
    const char *path; /* of its folder, relative to the store's */
    bool running;     /* the layer has not been read since a run began */
    struct ref *refs; /* sorted by name */
    size_t ref_count;
    struct checkout **checkouts;
    size_t checkout_count;

    /* Not stored. */
    struct store *store;
    const struct scan *scan;
    const char *common;   /* the absolute path */
    bool late;            /* no run took note of it at its start */
    bool missing;         /* the sandbox removed it */
    const char *view;     /* see git_view */
    const char *obstacle; /* why its objects cannot be added */
    bool has_changes;     /* so the layer's objects are needed */
    bool named_in_files;  /* a pending file in its folder, such as MERGE_HEAD, names objects */
};

struct ref *repository_ref(const struct repository *repository, const char *name);
/* Adds a ref at the end. repository_sort must follow before a lookup. */
struct ref *repository_add(struct arena *arena, struct repository *repository, const char *name);
void repository_sort(struct repository *repository);
/* Adds a ref for each key that has none, and sorts. */
void repository_add_all(struct arena *arena, struct repository *repository,
                        const struct map *names);
struct checkout *repository_checkout(const struct repository *repository, const char *prefix);
struct checkout *repository_add_checkout(struct arena *arena, struct repository *repository,
                                         const char *prefix, const char *top);

bool ref_is_head(const struct ref *ref);
bool ref_is_stash(const struct ref *ref);
bool ref_changed(const struct ref *ref);
struct ref *checkout_head(const struct checkout *checkout);
/* The ref that a value names, if it is symbolic and the record has that ref. */
struct ref *repository_target(const struct repository *repository, const char *value);
/* The commit of the sandbox's HEAD; "" if it has none. */
const char *checkout_tip(const struct checkout *checkout);
bool checkout_moved(const struct checkout *checkout);
bool checkout_changed(const struct checkout *checkout);
/* The number of changed refs and checkouts. */
size_t repository_changes(const struct repository *repository);

void repository_write(struct buffer *out, const struct repository *repository);
bool repository_read(struct arena *arena, const struct json *value, struct repository *repository);
