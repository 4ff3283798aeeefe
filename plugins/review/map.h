/* Strings by key. */
#pragma once

#include "helpers/text.h"

struct pair {
    const char *key, *value;
};

/* Starts as {0}. */
struct map {
    struct pair *items;
    size_t count;
};

/* Keeps the pointers. map_sort must follow before a lookup. */
void map_add(struct arena *arena, struct map *map, const char *key, const char *value);
void map_sort(struct map *map);
/* A sorted map whose keys are the names in a list that has a NUL after each. */
struct map map_of_names(struct arena *arena, const char *names, size_t size);
/* NULL if the key is absent. */
const char *map_get(const struct map *map, const char *key);
/* "" if the key is absent. */
const char *map_text(const struct map *map, const char *key);
/* The keys of both, sorted, each once. */
struct strings map_keys(struct arena *arena, const struct map *a, const struct map *b);
bool map_equal(const struct map *a, const struct map *b);
