/* The user's subordinate ids, and the user namespaces that have them. */
#pragma once

#include <sys/types.h>

#include "helpers/sdk.h"

struct id_range {
    uint32_t own, first, count;
    const char *mapper; /* newuidmap or newgidmap */
};

struct ids {
    struct id_range users, groups;
};

/* Returns NULL, or advice for the user. */
const char *ids_find(hutch *h, struct ids *ids);
bool id_is_subordinate(const struct id_range *range, uint32_t id);
/* Maps the user's own and subordinate ids to themselves, in that process's user namespace. */
int32_t ids_map(hutch *h, const struct ids *ids, pid_t pid);
/* Calls `job` in a child that may do anything to the files of those ids, and returns its result, a
 * negative errno or 0. */
int32_t ids_act(hutch *h, const struct ids *ids, int (*job)(const void *data), const void *data);
/* For a process with every capability in a namespace that `ids_map` mapped: returns one below it,
 * in which the user is root and the subordinate ids count from 1; or -1. */
int ids_make_namespace(const struct ids *ids);
