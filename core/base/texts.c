#include "base/texts.h"

#include "helpers/file.h"

enum { SYSTEM_FILE_MAX = 64 << 20 };

const char *text_of_file(struct arena *arena, const char *path)
{
    char *text = NULL;
    return file_read(arena, path, 0, SYSTEM_FILE_MAX, &text, NULL) < 0 ? "" : text;
}

void add_line(struct buffer *out, const char *format, ...)
{
    auto_arena struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_add_printable(out, arena_vprintf(&scratch, format, arguments));
    va_end(arguments);
    buffer_add_text(out, "\n");
}

const char *quoted(struct arena *arena, const char *text)
{
    auto_buffer struct buffer json = {0};
    buffer_add_json(&json, text);
    return arena_strdup(arena, json.bytes);
}

const char *quoted_list(struct arena *arena, const char *const *list)
{
    auto_buffer struct buffer json = {0};
    buffer_add_json_list(&json, list);
    return arena_strdup(arena, json.bytes);
}

void add_object(struct buffer *out, const char *format, ...)
{
    auto_arena struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_printf(out, "%s{%s}", out->bytes[out->size - 1] == '[' ? "" : ",",
                  arena_vprintf(&scratch, format, arguments));
    va_end(arguments);
}
