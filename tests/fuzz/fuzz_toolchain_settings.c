#include <stdlib.h>

#include "../unit/toolchain_readers.h"
#include "config.h"
#include "fuzz.h"
#include "settings.h"

static bool scrub(const char *path, struct json *value, void *arena)
{
    (void)path;
    value->text = settings_scrub(arena, value->text, &(struct scrub){0});
    return value->text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const char *const *name = LIST("env", "ini", "json", "toml", "xml", "yaml", "yarnrc");
         *name && size <= CONFIG_SIZE_MAX; name++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer written = {0};
        const struct format *format = format_named(*name);
        struct json root = {.type = JSON_OBJECT};
        for (int twice = 0; twice < 2; twice++)
            settings_merge(&root, read_as(&arena, *name, arena_copy(&arena, data, size)),
                           format->repeats);
        settings_filter(&root, scrub, &arena);
        format->write(&written, &root);
        read_as(&arena, *name, buffer_text(&written));
    }
    return 0;
}
