#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "net/hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[HOST_MAX + 2], early_name[HOST_MAX + 2];
    if (size > HELLO_MAX)
        return 0;
    enum hello whole = hello_parse((struct cursor){data, size}, name);
    if (whole == HELLO_NAMED &&
        (!*name || strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != strlen(name)))
        abort();

    /* More bytes never change a verdict. */
    enum hello early = hello_parse((struct cursor){data, size / 2}, early_name);
    if (early != HELLO_INCOMPLETE &&
        (early != whole || (whole == HELLO_NAMED && strcmp(name, early_name) != 0)))
        abort();
    return 0;
}
