#include <stdlib.h>

#include "fuzz.h"
#include "settings.h"

static bool scrub(const char *path, struct json *value, void *arena)
{
    (void)path;
    value->text = settings_scrub(arena, value->text, &(struct strings){0});
    return value->text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const char *const *name = LIST("env", "ini", "toml", "xml", "yaml"); *name; name++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer written = {0};
        const struct format *format = format_named(*name);
        struct json root = {.type = JSON_OBJECT}, again = root;
        if (size > SETTINGS_SIZE_MAX || format->read(&arena, arena_copy(&arena, data, size), &root))
            continue;
        settings_filter(&root, scrub, &arena);
        format->write(&written, &root);
        format->read(&arena, buffer_text(&written), &again);
    }
    return 0;
}
