/* The host's paths that match a pattern. */
#pragma once

#include "helpers/sdk.h"

/* All that match below a folder, sorted. */
struct strings matches_below(hutch *h, const char *folder, const char *pattern);
/* A few of them, at a bounded cost, for a folder that the sandbox may have shaped. They may not
 * exist. */
struct strings matches_sample(hutch *h, const char *folder, const char *pattern);
