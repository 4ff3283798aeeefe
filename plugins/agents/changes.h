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
    CHANGE_DANGEROUS, /* reported, and kept from the host */
    CHANGE_UNLISTED,  /* lasts inside alone */
    CHANGE_HARMLESS   /* goes to the host */
};

bool values_equal(const struct json *a, const struct json *b);
/* A copy with members of its own, so that later changes leave the original alone. */
struct json *value_copy(struct arena *arena, const struct json *value);

void changes_add(struct arena *arena, struct changes *list, const struct change *change);
/* Compares two objects. Objects are compared by key, all else whole. False past CHANGES_MAX. */
bool changes_find(struct arena *arena, const struct json *before, const struct json *after,
                  struct changes *found);
/* Makes a change, unless the tree no longer has what it replaces. */
bool change_apply(struct arena *arena, struct json *tree, const struct change *change);
/* What a tree has where the change is made, or NULL. */
const struct json *change_target(const struct json *tree, const struct change *change);
/* Whether one of a list of dotted keys names the change, or unless `exactly` a part or a parent. */
bool change_matches(const struct json *patterns, const struct change *change, bool exactly);
/* Judges by a preset's "harmless" and "dangerous" lists. `key` names the setting for a person. */
enum verdict change_judge(struct arena *arena, const struct json *rules,
                          const struct change *change, const char **key);

/* As a JSON array of {"path", "before", "after"}. Reading skips items of another shape. */
void changes_write(struct buffer *out, const struct changes *list);
struct changes changes_read(struct arena *arena, const struct json *array);
