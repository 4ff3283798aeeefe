/* The changes to one repository's refs, worked out so that no commit is left unreachable. */
#pragma once

#include "judge.h"

struct update {
    const char *name, *old, *new; /* as in struct ref */
    const char *note;             /* a stash's */
    struct ref *ref;              /* the sandbox's change that it carries out; or NULL */
};

struct updates {
    struct repository *repository;
    struct git git; /* a view of the host's objects */
    struct host_refs host;
    struct update *items;
    size_t count;
    size_t replaced; /* how many only keep a commit reachable */
};

/* Gives the selected refs the obstacles that are known before any file is touched. */
void update_check(struct updates *updates);
/* Lists the updates, once the checkouts' obstacles are known. It may be called again. */
void update_plan(struct updates *updates);
/* Each ref's value after them. */
struct map update_finals(const struct updates *updates);
/* Whether the checkout's HEAD, index and files are to be applied. */
bool update_wants(const struct checkout *checkout);
