/* npm's settings, from all the files that npm would read. Only behind a shim or a wrapper is it
 * unknown which those are. Then npm is asked while the command runs, and its answer remembered. */
#pragma once

#include "lookup.h"

struct npm {
    struct memory *memory;
    const char *registry;    /* without credentials, or NULL */
    const char *global;      /* its global file, or NULL */
    const char *prefix;      /* the one that the user's settings name, or NULL */
    const char *key, *stamp; /* where the answer belongs in the memory; NULL if none is needed */
    const char *answer;      /* what npm has printed so far */
    const char *answered;    /* the registry in that, or NULL */
};

/* Fills `settings` and `npm`, and allows npm's own registry if the settings name none. */
void npm_plan(struct npm *npm, const struct lookup *lookup, const struct toolchain *toolchain,
              struct json *settings);
/* Makes npm install global packages in that folder. */
void npm_plan_prefix(const struct npm *npm, const char *folder);
/* [prepare] Arranges to ask npm, if that is needed. */
void npm_prepare(struct npm *npm);
