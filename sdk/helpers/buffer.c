#include "helpers/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "helpers/text.h"

static void reserve(struct buffer *buffer, size_t more)
{
    if (buffer->bytes && buffer->capacity - buffer->size > more)
        return;
    buffer->capacity = 2 * buffer->size + more + 64;
    buffer->bytes = must_realloc(buffer->bytes, buffer->capacity);
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    reserve(buffer, size);
    if (size > 0)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    reserve(buffer, (size_t)length);
    va_start(arguments, format);
    vsnprintf(buffer->bytes + buffer->size, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)length;
}

/* C0, DEL, C1, and the characters that reorder the text around them. */
static bool is_control(const unsigned char *at, size_t length)
{
    if (length == 3 && at[0] == 0xe2)
        return (at[1] == 0x80 && at[2] >= 0xaa && at[2] <= 0xae) ||
               (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9);
    return at[0] < 0x20 || at[0] == 0x7f || (length == 2 && at[0] == 0xc2 && at[1] < 0xa0);
}

void buffer_add_printable(struct buffer *buffer, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = utf8_length(text, (size_t)(end - text));
        if (length == 0 || is_control((const unsigned char *)text, length)) {
            buffer_printf(buffer, "\\x%02x", (unsigned char)*text++);
        } else {
            buffer_add(buffer, text, length);
            text += length;
        }
    }
}

void buffer_add_json(struct buffer *buffer, const char *text)
{
    if (!text) {
        buffer_add_text(buffer, "null");
        return;
    }
    buffer_add_text(buffer, "\"");
    for (const char *end = text + strlen(text); text < end;) {
        const unsigned char *at = (const unsigned char *)text;
        size_t length = utf8_length(text, (size_t)(end - text));
        if (length == 0)
            buffer_printf(buffer, "\\udc%02x", at[0]);
        else if (length < 3 && is_control(at, length))
            buffer_printf(buffer, "\\u%04x", at[length - 1]);
        else if (*text == '"' || *text == '\\')
            buffer_printf(buffer, "\\%c", *text);
        else
            buffer_add(buffer, text, length);
        text += length ? length : 1;
    }
    buffer_add_text(buffer, "\"");
}

void buffer_add_json_list(struct buffer *buffer, const char *const *list)
{
    buffer_add_text(buffer, "[");
    for (size_t i = 0; list && list[i]; i++) {
        buffer_add_text(buffer, i ? "," : "");
        buffer_add_json(buffer, list[i]);
    }
    buffer_add_text(buffer, "]");
}

void buffer_drop(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size + 1);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
