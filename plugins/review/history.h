/* The selected changes to repositories, as they are shown. */
#pragma once

#include "changes.h"

struct commit {
    const struct repository *repository;
    const char *id, *subject;
};

struct ref_change {
    const struct repository *repository;
    const char *name, *title; /* "refs/heads/main" and "branch main"; also HEAD and the index */
    const char *change;       /* "added", "modified" or "deleted" */
    const char *old, *new;    /* as in struct ref */
    bool conflict, held;
};

struct history {
    struct commit *commits; /* oldest first: those that the host lacks, on branches and HEADs */
    size_t commit_count;
    struct ref_change *refs;
    size_t ref_count;
    struct strings guarded; /* shown paths in commits, stashes and indexes that the host may run */
    bool unread;            /* there may be more of those */
    struct strings unshown; /* those that HEAD's new commits change, and no pending file does */
};

struct history history_of(const struct changes *changes);
/* Names `guarded`, which a later switch or merge brings past any hold, and `unshown`. */
void history_warn(hutch *h, const struct history *history);
