#include "map.h"

struct map_item {
    const char *key;
    void *value;
};

static struct map_item *locate(const struct map *map, const char *key)
{
    size_t at = text_hash(key) % map->capacity;
    while (map->items[at].key && !text_equal(map->items[at].key, key))
        at = (at + 1) % map->capacity;
    return &map->items[at];
}

void *map_get(const struct map *map, const char *key)
{
    return map->capacity ? locate(map, key)->value : NULL;
}

void map_put(struct arena *arena, struct map *map, const char *key, void *value)
{
    if (2 * map->count >= map->capacity) {
        struct map larger = {.count = map->count, .capacity = 4 * map->capacity + 31};
        larger.items = arena_alloc(arena, larger.capacity * sizeof *larger.items);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->items[i].key)
                *locate(&larger, map->items[i].key) = map->items[i];
        *map = larger;
    }
    struct map_item *item = locate(map, key);
    map->count += !item->key;
    *item = (struct map_item){key, value};
}

bool map_add(struct arena *arena, struct map *map, const char *key)
{
    if (map_get(map, key))
        return false;
    map_put(arena, map, key, (void *)key);
    return true;
}
