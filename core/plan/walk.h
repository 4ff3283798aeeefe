/* Finds the host's files that a pattern matches. Only `**` walks a tree. */
#pragma once

#include "plan/plan.h"

/* A place in the search: the names in `folder` are to be matched against `rest`. */
struct position {
    const struct pattern *pattern;
    const char *folder; /* real */
    const char *rest;
};

struct walker {
    /* May be NULL. Its strings do not last. */
    void (*entering)(struct walker *walker, const struct position *position);
    void (*matched)(struct walker *walker, const struct pattern *pattern, const char *path);
    /* May be NULL. Hears of a link that a match depends on. */
    void (*followed)(struct walker *walker, const char *link);
    size_t matches, detours;
    bool lost; /* links made a search too long, which was reported */
};

void walk_pattern(struct walker *walker, const struct pattern *pattern);
/* Takes up the search for one name of a folder that it entered. */
void walk_name(struct walker *walker, const struct position *position, const char *name);
