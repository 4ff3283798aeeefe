#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "object.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *kind = object_kind((struct cursor){data, size});
    if (!kind)
        return 0;
    const char *start = strcmp(kind, "tag") == 0 ? "object " : "tree ";
    if (memcmp(data, start, strlen(start)) != 0 || memchr(data, '\0', size) ||
        !memmem(data, size, "\n\n", 2))
        abort();
    return 0;
}
