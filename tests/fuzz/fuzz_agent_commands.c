/* The input is a hook's command. Whatever it yields is a bare name or an absolute path. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct programs found = {.arena = &arena, .home = "/home/a"};
    programs_in_script(&found, arena_copy(&arena, data, size));
    for (size_t i = 0; i < found.programs.count; i++)
        if (found.programs.items[i][0] != '/' && strchr(found.programs.items[i], '/'))
            abort();
    for (size_t i = 0; i < found.scripts.count; i++)
        if (found.scripts.items[i][0] != '/')
            abort();
    return 0;
}
