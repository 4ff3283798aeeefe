/* Where a package manager puts what it installs for the user: a folder of the project's cache,
 * which the host never runs from. */
#pragma once

#include "npm.h"

struct installs {
    struct strings programs;   /* the folders for PATH */
    const char *python_base;   /* the host's, whose packages must stay importable; or NULL */
    const char *python_folder; /* in its place, as named below the cache */
};

/* Call it after the layers are planned. */
void installs_plan(hutch *h, const struct toolchain *toolchain, const struct npm *npm,
                   struct installs *installs);
/* [planned] Puts the programs last on PATH, so that one run cannot replace the next one's commands.
 */
void installs_extend_path(hutch *h, const struct installs *installs);
/* [prepare] */
void installs_prepare(hutch *h, const struct installs *installs);
