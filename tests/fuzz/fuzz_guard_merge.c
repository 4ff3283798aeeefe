/* Whatever the sandbox writes, the host's file stays readable and gains only harmless keys. */
#include <stdlib.h>
#include <string.h>

#include "common/git_merge.h"
#include "fuzz.h"

static void check_unchanged(struct table from, struct table to)
{
    for (size_t i = 0; i < from.count; i++) {
        struct table old = table_find(from, from.sorted[i]->key);
        struct table new = table_find(to, from.sorted[i]->key);
        if (!harmless_key(from.sorted[i]) &&
            (old.count != new.count || (old.sorted[0]->value != new.sorted[0]->value &&
                                        !text_equal(old.sorted[0]->value, new.sorted[0]->value))))
            abort();
    }
}

/* The input is the host's text, a NUL, and the sandbox's text. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    const char *host = arena_copy(&arena, data, size);
    struct merge merge = {host, strlen(host) < size ? host + strlen(host) + 1 : "", host};
    struct git_config before = {0}, after = {0};
    if (size > 65536 || merge_run(&arena, &merge) < 0)
        return 0;
    if (git_config_parse(&arena, host, strlen(host), &before, NULL) < 0 ||
        git_config_parse(&arena, merge.result, strlen(merge.result), &after, NULL) < 0)
        abort();
    check_unchanged(table_make(&arena, &before), table_make(&arena, &after));
    check_unchanged(table_make(&arena, &after), table_make(&arena, &before));
    return 0;
}
