/* Where a package manager puts what it installs for the user: a folder of the project's cache,
 * which the host never runs from. */
#pragma once

#include "npm.h"

struct installs {
    const char *python_base;   /* the host's, whose packages must stay importable; or NULL */
    const char *python_folder; /* in its place, as named below the cache */
};

/* Call it after the layers are planned. */
void installs_plan(hutch *h, const struct toolchain *toolchain, const struct npm *npm,
                   struct installs *installs);
/* [prepare] */
void installs_prepare(hutch *h, const struct installs *installs);
