/* Values by path. */
#pragma once

#include "helpers/text.h"

/* Starts as {0}. It keeps the keys' pointers, not copies. */
struct map {
    struct map_item *items;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
void map_put(struct arena *arena, struct map *map, const char *key, void *value);
/* Adds a key that has no value of its own, and tells whether it is new. */
bool map_add(struct arena *arena, struct map *map, const char *key);
