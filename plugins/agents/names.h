/* The names under which agents file a project's history. Only the host's own files decide them. */
#pragma once

#include "preset.h"

/* The root of the repository that holds the project, for a worktree the main one's; or the project.
 */
const char *names_repository(hutch *h);
/* A path with "-" for each character that is no ASCII letter or digit, cut and hashed past 200. */
const char *names_dashed(struct arena *arena, const char *path);
/* A path with "-" for each separator alone. */
const char *names_flat(struct arena *arena, const char *path);
/* The project's last name in lower case, numbered if another project has it. `rule` is the preset's
 * "slug". `claimed` tells whether the host's files have it already. */
const char *names_slug(hutch *h, const struct preset *preset, const struct json *rule,
                       bool *claimed);
/* A preset's path with `value` in place of a word such as "{slug}". */
const char *names_fill(struct arena *arena, const char *path, const char *word, const char *value);
