/* The formats that the table may name, and how settings are written in each. */
#pragma once

#include "helpers/json.h"

struct format {
    const char *name;
    /* NULL where a library reads it, through common/parse.h. */
    struct json *(*read)(struct arena *arena, const char *text, size_t size,
                         struct json_error *error);
    void (*write)(struct buffer *out, const struct json *root);
    bool repeats; /* an object may have many members of one name */
};

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
