/* Bytes that grow. When memory runs out, the process exits with 125. */
#pragma once

#include <stddef.h>

#define auto_buffer __attribute__((cleanup(buffer_free)))

/* Starts as {0}. After any addition, a NUL follows the bytes. */
struct buffer {
    char *bytes;
    size_t size, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
__attribute__((format(printf, 2, 3))) void buffer_printf(struct buffer *buffer, const char *format,
                                                         ...);
/* Adds text so that a terminal only shows it: control characters and stray bytes become \xNN. */
void buffer_add_printable(struct buffer *buffer, const char *text);
/* Adds a JSON string, or null for NULL. A byte that is not UTF-8 becomes \udcNN. */
void buffer_add_json(struct buffer *buffer, const char *text);
/* Adds a JSON array of the strings in a list. */
void buffer_add_json_list(struct buffer *buffer, const char *const *list);
/* Removes bytes from the front. */
void buffer_drop(struct buffer *buffer, size_t size);
/* The bytes as a string; "" while there are none. */
const char *buffer_text(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);
