/* What init makes while the supervisor plans, as it is the kernel's slowest part of a launch. */
#pragma once

#include "plan/plan.h"

enum { USUAL_TREES = 12 };

struct early {
    int network;            /* a new namespace, or a negative errno */
    int mounts;             /* a copy of the host's, or negative */
    int host_mounts;        /* tells whether those have changed since */
    int trees[USUAL_TREES]; /* negative where there is none */
};

/* Returns 0 or a negative errno, which matters only if orders come. */
int early_make(struct early *early);
/* Moves into the namespaces that the plan asks for. */
int early_enter(struct early *early, const struct plan *plan);
/* The detached tree of a bind, /proc or /dev/pts; made now, unless it is at hand. */
int early_tree(struct early *early, const struct mount *mount);
/* Closes the trees that were not asked for. */
void early_drop(struct early *early);
