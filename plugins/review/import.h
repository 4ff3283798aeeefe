/* Adds the sandbox's objects to the host's repositories, once git has checked them. */
#pragma once

#include "git.h"

/* Adds what the selected refs, indexes and files need. Sets `obstacle` if it cannot, and
 * else leaves git_view with the host's objects alone. */
void import_objects(struct repository *repository);
/* Checks the objects of a git folder that arrives as files. Returns what is wrong, or NULL. */
const char *import_check_folder(const struct scan *scan, const struct entry *folder);
/* Adds a line of "^ID" for each value that is one. */
void import_exclude(struct buffer *lines, const struct map *values);
