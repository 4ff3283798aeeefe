/* Looking up git's settings by key. */
#pragma once

#include "helpers/git_config.h"

/* A configuration's settings in order of key, and those of one key in their own order. */
struct table {
    const struct git_setting **sorted;
    size_t count;
};

struct table table_make(struct arena *arena, const struct git_config *config);
/* The part of a table that has this key. */
struct table table_find(struct table table, const char *key);
/* Whether two such parts have the same values. */
bool table_equal(struct table a, struct table b);
