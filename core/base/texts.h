/* Small texts that the core reads and writes. */
#pragma once

#include "base/report.h"
#include "helpers/buffer.h"

/* A system file's text, or "" if it cannot be read. */
const char *text_of_file(struct arena *arena, const char *path);
/* Adds a line, with control characters escaped. */
PRINTF(2) void add_line(struct buffer *out, const char *format, ...);

/* As a JSON string, or null; and as an array of those. */
const char *quoted(struct arena *arena, const char *text);
const char *quoted_list(struct arena *arena, const char *const *list);
/* Adds an object with these members to the JSON array that is open. */
PRINTF(2) void add_object(struct buffer *out, const char *format, ...);
