/* A map from strings to pointers. It keeps the keys' pointers, and only grows. */
#pragma once

#include "helpers/arena.h"

/* Starts as {0}. */
struct table {
    struct table_slot *slots;
    size_t count, capacity;
};

void *table_get(const struct table *table, const char *key);
void table_put(struct arena *arena, struct table *table, const char *key, void *value);
