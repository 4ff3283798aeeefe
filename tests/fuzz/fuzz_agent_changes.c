/* The input is two JSON objects around a NUL. Their changes must turn the first into the second. */
#include <stdlib.h>
#include <string.h>

#include "changes.h"
#include "fuzz.h"

static struct json *parse_object(struct arena *arena, const char *text, size_t size)
{
    struct json_error error = {0};
    struct json *root = json_parse(arena, text, size, &error);
    return root && root->type == JSON_OBJECT ? root : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    size_t split = strlen(text);
    if (split == size)
        return 0;
    struct json *before = parse_object(&arena, text, split);
    struct json *after = parse_object(&arena, text + split + 1, size - split - 1);
    struct changes found = {0}, left = {0};
    if (!before || !after || !changes_find(&arena, before, after, &found))
        return 0;

    struct json *tree = parse_object(&arena, text, split);
    for (size_t i = 0; i < found.count; i++) {
        const char *key = NULL;
        change_judge(&arena, before, &found.items[i], &key);
        if (!change_apply(&arena, tree, &found.items[i]))
            abort();
    }
    if (!changes_find(&arena, tree, after, &left) || left.count > 0)
        abort();
    return 0;
}
