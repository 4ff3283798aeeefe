/* What the engine needs done in the sandbox's own namespaces, where only the host has a say. */
#pragma once

#include "ids.h"

/* Namespaces. The helper names the last two, and may lie, but only those of the sandbox, or below
 * it, can be entered from the first. */
struct sandbox {
    int user, mounts, network;
};

/* [run] Moves this process, a child, into them, and returns the engine's user namespace or -1. */
int sandbox_admit_engine(hutch *h, const struct sandbox *sandbox, const struct ids *ids);
