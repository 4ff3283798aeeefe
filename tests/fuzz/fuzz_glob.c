/* The input is a pattern, a newline and a path. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "helpers/glob.h"

enum { INPUT_MAX = 2048 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    char *path = arena_copy(&arena, data, size);
    const char *pattern = strsep(&path, "\n");
    if (!path || size > INPUT_MAX)
        return 0;
    bool matches = glob_match(pattern, path), same = strcmp(pattern, path) == 0;
    if (!glob_is_pattern(pattern) && matches != same)
        abort();
    if (glob_match(glob_quote(&arena, pattern), path) != same)
        abort();
    if (matches && !glob_match(arena_printf(&arena, "**/%s/**", pattern),
                               arena_printf(&arena, "above/%s/below", path)))
        abort();
    return 0;
}
