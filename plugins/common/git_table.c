#include "git_table.h"

#include <stdlib.h>
#include <string.h>

static int by_key(const void *a, const void *b)
{
    const struct git_setting *left = *(const struct git_setting *const *)a;
    const struct git_setting *right = *(const struct git_setting *const *)b;
    int order = strcmp(left->key, right->key);
    return order ? order : (left > right) - (left < right);
}

struct table table_make(struct arena *arena, const struct git_config *config)
{
    struct table table = {(const struct git_setting **)arena_alloc(
                              arena, config->count * sizeof(const struct git_setting *)),
                          config->count};
    for (size_t i = 0; i < config->count; i++)
        table.sorted[i] = &config->items[i];
    qsort((void *)table.sorted, table.count, sizeof(const struct git_setting *), by_key);
    return table;
}

/* How many settings have a key whose strcmp with `key` is below `bound`. */
static size_t count_below(struct table table, const char *key, int bound)
{
    size_t low = 0, high = table.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(table.sorted[middle]->key, key) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct table table_find(struct table table, const char *key)
{
    size_t first = count_below(table, key, 0);
    return (struct table){table.sorted + first, count_below(table, key, 1) - first};
}

bool table_equal(struct table a, struct table b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.sorted[i]->value != b.sorted[i]->value &&
            !text_equal(a.sorted[i]->value, b.sorted[i]->value))
            return false;
    return a.count == b.count;
}
