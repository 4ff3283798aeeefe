/* The names that the guard looks for in any folder, and what kind of file each is. */
#pragma once

#include "helpers/sdk.h"

/* Where two name one path, the later wins. */
enum kind {
    KIND_LISTED,  /* prose, and what needs a person's act */
    KIND_WARNED,  /* the same, but a hook that is installed may read it */
    KIND_CHECKED, /* run unasked */
    KIND_PRIVATE, /* local settings and untracked hooks */
    KIND_POINTER, /* leads git to another git folder */
    KIND_CONFIG,  /* git's settings */
};

struct pattern {
    const char *first, *rest; /* its first name, and what follows the slash, or "" */
    const char *below;        /* the glob of it and all that it holds */
    enum kind kind;
    bool strict; /* read-only if it exists, and moved at once if it appears */
};

struct names {
    struct pattern *patterns; /* of those that are run, the same first names lie together */
    size_t count;
    bool initials[256];
    uint64_t hash; /* changes with the patterns */
};

/* Tells the other plugins the guard's own names. */
void names_share(hutch *h);
void names_load(hutch *h, bool strict, struct names *names);
/* Whether a pattern starts with this name, which ends at a slash too. */
bool pattern_starts(const struct pattern *pattern, const char *name);
bool names_start(const struct names *names, const char *name);
/* If the host would run the file at a relative path, the name in it where the pattern starts. */
const char *names_run(const struct names *names, const char *path);
