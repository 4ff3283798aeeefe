#include "map.h"

#include <stdlib.h>
#include <string.h>

void map_add(struct arena *arena, struct map *map, const char *key, const char *value)
{
    *ARENA_PUSH(arena, map->items, map->count) = (struct pair){key, value};
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

void map_sort(struct map *map)
{
    if (map->count > 1)
        qsort(map->items, map->count, sizeof *map->items, by_key);
}

const char *map_get(const struct map *map, const char *key)
{
    if (map->count == 0)
        return NULL;
    const struct pair *found =
        bsearch(&(struct pair){key}, map->items, map->count, sizeof *found, by_key);
    return found ? found->value : NULL;
}

const char *map_text(const struct map *map, const char *key)
{
    const char *value = map_get(map, key);
    return value ? value : "";
}

struct strings map_keys(struct arena *arena, const struct map *a, const struct map *b)
{
    struct strings keys = {0};
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool first = j == b->count || (i < a->count && by_key(&a->items[i], &b->items[j]) <= 0);
        const char *key = first ? a->items[i++].key : b->items[j++].key;
        if (keys.count == 0 || !text_equal(keys.items[keys.count - 1], key))
            strings_add(arena, &keys, key);
    }
    return keys;
}

bool map_equal(const struct map *a, const struct map *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = text_equal(a->items[i].key, b->items[i].key) &&
                text_equal(a->items[i].value, b->items[i].value);
    return equal;
}

struct map map_of_names(struct arena *arena, const char *names, size_t size)
{
    struct map map = {0};
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        if (*name)
            map_add(arena, &map, name, "");
    map_sort(&map);
    return map;
}
