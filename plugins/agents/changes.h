/* The differences between two trees of settings, and what may be done with each. */
#pragma once

#include "helpers/json.h"
#include "helpers/text.h"

enum { CHANGES_MAX = 20000 };

struct change {
    struct strings path;               /* the keys, from the root; at least one */
    const struct json *before, *after; /* NULL where the key is absent */
};

struct changes {
    struct change *items;
    size_t count;
};

enum verdict {
    CHANGE_DANGEROUS, /* reported and dropped */
    CHANGE_UNLISTED,  /* lasts inside alone */
    CHANGE_HARMLESS   /* goes to the host */
};

void changes_add(struct arena *arena, struct changes *list, const struct change *change);
/* Compares two objects. Objects are compared by key, all else whole. False past CHANGES_MAX. */
bool changes_find(struct arena *arena, const struct json *before, const struct json *after,
                  struct changes *found);
/* Makes a change, unless the tree no longer has what it replaces. */
bool change_apply(struct arena *arena, struct json *tree, const struct change *change);
/* Judges by a preset's "harmless" and "dangerous" lists. `key` names the setting for a person. */
enum verdict change_judge(struct arena *arena, const struct json *rules,
                          const struct change *change, const char **key);

/* As a JSON array of {"path", "before", "after"}. Reading skips items of another shape. */
void changes_write(struct buffer *out, const struct changes *list);
struct changes changes_read(struct arena *arena, const struct json *array);
