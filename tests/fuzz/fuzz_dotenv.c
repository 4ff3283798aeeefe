#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "helpers/buffer.h"
#include "policy/dotenv.h"

static void add_quoted(struct buffer *file, const char *entry)
{
    const char *value = strchr(entry, '=');
    if (!value || value == entry || strcspn(entry, " \t\n\"'#$") < (size_t)(value - entry))
        abort();
    buffer_printf(file, "%.*s=\"", (int)(value - entry), entry);
    while (*++value)
        buffer_printf(file, strchr("\\\"\r", *value) ? "\\%c" : "%c",
                      *value == '\r' ? 'r' : *value);
    buffer_add_text(file, "\"\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct strings entries = {0}, again = {0};
    struct dotenv_error error;
    if (!dotenv_parse(&arena, (const char *)data, size, &entries, &error)) {
        if (!error.message || error.line < 1 || error.line > size)
            abort();
        return 0;
    }
    auto_buffer struct buffer file = {0};
    for (size_t i = 0; i < entries.count; i++)
        add_quoted(&file, entries.items[i]);
    if (!dotenv_parse(&arena, buffer_text(&file), file.size, &again, &error) ||
        again.count != entries.count)
        abort();
    for (size_t i = 0; i < entries.count; i++)
        if (!text_equal(entries.items[i], again.items[i]))
            abort();
    return 0;
}
