/* What init makes while the supervisor plans, as it is the kernel's slowest part of a launch. */
#pragma once

#include "jail/root.h"

struct early {
    struct arena *arena;
    int control;
    uid_t uid;
    gid_t gid;
    bool has_ids;
    int network;     /* a new namespace, or a negative errno */
    int mounts;      /* a copy of the host's, or negative */
    int host_mounts; /* tells whether those have changed since */
    struct root root;
};

/* Takes MESSAGE_DRAFT. Returns 0 or a negative errno, which matters only if orders come. */
int early_make(struct early *early);
/* Moves into the namespaces that the plan asks for. `root` keeps only what the plan has too. */
int early_enter(struct early *early, const struct plan *plan);
/* Keeps the ids as they were before a new user namespace. */
int early_map_ids(uid_t uid, gid_t gid);
