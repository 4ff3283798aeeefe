/* Any bytes give names that fit a path, or a refusal. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "helpers/git_index.h"

static bool check(const char *name, __attribute__((unused)) bool gitlink,
                  __attribute__((unused)) void *data)
{
    if (strlen(name) >= PATH_MAX)
        abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (size_t hash_size = 20; size > 0 && hash_size <= 32; hash_size += 12) {
        FILE *file = fmemopen((void *)data, size, "r");
        if (!file)
            abort();
        git_index_scan(file, hash_size, check, NULL);
        fclose(file);
    }
    return 0;
}
