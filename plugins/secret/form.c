#include "form.h"

#include <string.h>

#include "helpers/buffer.h"
#include "target.h"

struct fields form_parse(struct arena *arena, const char *text, const char *separators)
{
    struct fields form = {0};
    struct strings pairs = text_split(arena, text, separators);
    for (size_t i = 0; i < pairs.count; i++) {
        const char *pair = pairs.items[i], *end = strchrnul(pair, '='), *value = end + (*end != 0);
        *ARENA_PUSH(arena, form.items, form.count) =
            (struct field){target_decode(arena, pair, (size_t)(end - pair)),
                           target_decode(arena, value, strlen(value))};
    }
    return form;
}

char *form_write(struct arena *arena, const struct fields *form)
{
    auto_buffer struct buffer text = {0};
    EACH_FIELD (field, form)
        buffer_printf(&text, "%s%s=%s", text.size ? "&" : "", target_encode(arena, field->name, ""),
                      target_encode(arena, field->value, ""));
    return arena_strdup(arena, buffer_text(&text));
}

const char *form_of_target(const char *target)
{
    const char *mark = strchr(target, '?');
    return mark ? mark + 1 : "";
}
