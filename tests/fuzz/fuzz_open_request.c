#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fuzz.h"
#include "request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct request request = {0};
    if (request_parse(&arena, (const char *)data, size, &request))
        return 0;
    if (strncasecmp(request.text, "http", strlen("http")) != 0 || request.url.port == 0 ||
        strpbrk(request.url.host, "\"\\%"))
        abort();
    for (const char *at = request.text; *at; at++)
        if (*at <= ' ' || *at >= 0x7f || strchr("\"'`$\\", *at))
            abort();
    return 0;
}
