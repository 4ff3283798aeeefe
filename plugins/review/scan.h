/* Compares what the sandbox left in a store's layer with what the host has now. */
#pragma once

#include <sys/stat.h>

#include "store.h"

struct entry {
    struct entry *parent; /* NULL at the top */
    const char *path;     /* relative to the store's folder */
    mode_t old, new;      /* on the host, and as the sandbox left it; 0 where it is absent */
    const char *state;    /* the host's file now */
    const char *base;     /* the host's file when the sandbox changed it */
    bool in_layer;        /* otherwise an opaque or deleted folder above hides it */
    bool opaque;          /* the layer's folder carries the mark */
    bool differs;         /* there is something to apply */
    bool conflict;        /* and the host has changed it too */
    bool too_deep;        /* a folder that was not entered */

    /* For the subcommands. */
    bool selected, named, chosen;
    const char *obstacle;
};

/* A folder comes before what it holds. */
struct scan {
    struct store *store;
    struct entry **entries;
    size_t count;
};

/* Changes nothing, so it may run while a sandbox does. The store must be open. */
int scan_store(struct store *store, struct scan *scan);
/* What `state` would be for a name now, or NULL with errno set. */
const char *scan_state(struct arena *arena, int folder, const char *name);
/* Whether a file in `state` is still the one that `base` describes. */
bool state_matches(const char *base, const char *state);
const char *entry_host_path(const struct store *store, const struct entry *entry);

#define OPAQUE_MARK "user.overlay.opaque"
