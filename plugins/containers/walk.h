/* Walks folders that a sandbox wrote, by descriptor, following no link. */
#pragma once

#include <sys/stat.h>

enum { WALK_SKIP = 1 };

/* Each returns a negative errno, or 0. `before` may also return WALK_SKIP. Either may be NULL. */
struct walker {
    int (*before)(const struct walker *walker, int folder, const char *name,
                  const struct stat *status);
    int (*after)(const struct walker *walker, int folder, const char *name,
                 const struct stat *status);
};

/* Visits `name` in `folder` and all below it. It goes on after a failure, and returns the first. */
int walk(const struct walker *walker, int folder, const char *name);
/* Removes them. */
int walk_remove(int folder, const char *name);
