#include "base/table.h"

#include <string.h>

#include "helpers/text.h"

struct table_slot {
    const char *key;
    void *value;
};

static struct table_slot *slot_for(const struct table *table, const char *key)
{
    size_t at = text_hash(key) & (table->capacity - 1);
    while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

void *table_get(const struct table *table, const char *key)
{
    return table->capacity ? slot_for(table, key)->value : NULL;
}

void table_put(struct arena *arena, struct table *table, const char *key, void *value)
{
    if (2 * table->count >= table->capacity) {
        struct table old = *table;
        table->capacity = old.capacity ? 4 * old.capacity : 64;
        table->slots = arena_alloc(arena, table->capacity * sizeof *table->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].key)
                *slot_for(table, old.slots[i].key) = old.slots[i];
    }
    struct table_slot *slot = slot_for(table, key);
    table->count += !slot->key;
    *slot = (struct table_slot){key, value};
}
