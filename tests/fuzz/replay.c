/* Runs a fuzz target on each file of a folder. */
#include <stdio.h>

#include "fuzz.h"
#include "helpers/file.h"
#include "helpers/path.h"

int main(int argc, char **argv)
{
    auto_arena struct arena arena = {0};
    struct strings names = {0};
    if (argc != 2 || folder_list(&arena, argv[1], &names) < 0 || names.count == 0) {
        fputs("give one folder that holds inputs\n", stderr);
        return 1;
    }
    for (size_t i = 0; i < names.count; i++) {
        char *bytes = NULL;
        size_t size = 0;
        puts(names.items[i]);
        fflush(stdout);
        if (file_read(&arena, path_join(&arena, argv[1], names.items[i]), 0, 1 << 24, &bytes,
                      &size) < 0)
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
    }
    return 0;
}
