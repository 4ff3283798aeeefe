/* Path patterns. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"

/* Whether the whole path matches. `*`, `?` and `[]` stay within a name and match leading dots; a
 * name of just `**` stands for any number of names, none too; a backslash quotes. */
bool glob_match(const char *pattern, const char *path);
/* Whether the text has a character that is special in a pattern. */
bool glob_is_pattern(const char *text);
/* The pattern that matches just this text. */
char *glob_quote(struct arena *arena, const char *text);
