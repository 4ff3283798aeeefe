/* Builds the planned file tree, in init, and moves into it. */
#pragma once

#include "plan/plan.h"

/* The host's folder that the store hides from init, once it is made. */
#define ROOT_STORE_PLACE "/dev"

struct root {
    int store, folder;
    int tools, parents;       /* for covers */
    const struct plan *built; /* whose mounts are there already, or NULL */
    size_t stored;            /* counts the names in the store */
};

#define NO_ROOT ((struct root){-1, -1, -1, -1})

/* Builds a draft's mounts. */
int root_begin(struct root *root, const struct plan *draft);
/* Builds the rest. Sends each planned socket over `control`, as MESSAGE_SOCKET, and leaves
 * `parents` open for cover_again. */
int root_build(struct root *root, const struct plan *plan, int control);
void root_close(struct root *root);
