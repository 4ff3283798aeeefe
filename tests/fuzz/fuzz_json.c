#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "helpers/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct json_error error = {0};
    const struct json *value = json_parse(&arena, (const char *)data, size, &error);
    if (!value && (!error.message || !error.place.line || !error.place.column))
        abort();
    if (json_is_blank((const char *)data, size) && value)
        abort();
    if (!value)
        return 0;

    auto_buffer struct buffer compact = {0}, indented = {0}, again = {0};
    json_write(&compact, value, 0);
    json_write(&indented, value, 2);
    value = json_parse(&arena, indented.bytes, indented.size, &error);
    if (!value)
        abort();
    json_write(&again, value, 0);
    if (strcmp(compact.bytes, again.bytes) != 0)
        abort();
    return 0;
}
