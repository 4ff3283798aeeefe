/* The values that a preset's dotted keys name in a tree of settings. */
#pragma once

#include "changes.h"

/* For each value, the change that would remove it. A part of a key may be a pattern, and "*" also
 * stands for each item of a list. "$NAME" stands for the values that keys named NAME have. */
struct changes keys_find(struct arena *arena, const struct json *tree, const struct json *keys);
/* The change that gives a dotted key, which has no pattern, a value. */
struct change keys_set(struct arena *arena, const struct json *tree, const char *key,
                       const struct json *value);
struct json *keys_new_text(struct arena *arena, const char *text);
