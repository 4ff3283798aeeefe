#include "packed.h"

#include <string.h>

static const char *take_string(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

struct json *packed_take(struct arena *arena, const char **at)
{
    struct json *value = arena_alloc(arena, sizeof *value);
    char kind = *(*at)++;
    if (kind == ':') {
        value->key = take_string(at);
        kind = *(*at)++;
    }
    if (kind == '\'') {
        value->type = JSON_STRING;
        value->text = take_string(at);
        return value;
    }
    value->type = kind == '{' ? JSON_OBJECT : JSON_ARRAY;
    for (struct json **end = &value->first; **at != '.'; end = &(*end)->next)
        *end = packed_take(arena, at);
    (*at)++;
    return value;
}
