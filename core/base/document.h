/* A JSON file that people write, and errors that point into it. */
#pragma once

#include "base/report.h"
#include "helpers/json.h"

enum { DOCUMENT_MAX = 1 << 20 };

struct document {
    const char *path; /* as it is shown */
    const char *text; /* NULL if the file is absent */
    size_t size;
    struct json *root; /* an object; NULL if the file is absent or blank */
};

enum {
    DOCUMENT_OPTIONAL = 1 << 0, /* it may be absent */
    DOCUMENT_NO_LINK = 1 << 1,
    DOCUMENT_STREAM = 1 << 2, /* it may be a pipe */
};

/* Fills all but `root`. */
int document_read(struct arena *arena, const char *path, unsigned flags, struct document *document);
/* Fills `root` from this text. */
int document_parse(struct arena *arena, struct document *document, const char *text, size_t size);
int document_load(struct arena *arena, const char *path, unsigned flags, struct document *document);

#define fail_at(document, place, format, ...)                                                      \
    fail("%s:%u:%u: " format, (document)->path, (place).line, (place).column, ##__VA_ARGS__)

int document_unknown_key(const struct document *document, const struct json *member,
                         const char *const *keys);

enum shape {
    SHAPE_BOOLEAN,
    SHAPE_NUMBER,
    SHAPE_STRING,
    SHAPE_STRINGS,
    SHAPE_ARRAY,
    SHAPE_OBJECT,
    SHAPE_SCALAR
};

struct field {
    const char *key;
    enum shape shape;
    bool required;
};

/* Checks an object against fields that end with a NULL key. "$schema" is always welcome. */
int document_check(const struct document *document, const struct json *object,
                   const struct field *fields);
