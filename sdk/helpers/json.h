/* JSON as people write it: with comments, trailing commas and a byte order mark. Otherwise it is
 * strict, and a key given twice is an error. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"
#include "helpers/buffer.h"

enum { JSON_DEPTH_MAX = 32 };

enum json_type { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json_place {
    unsigned line, column;
};

struct json {
    enum json_type type;
    const char *key;           /* in an object; else NULL */
    const char *text;          /* a string unescaped; another scalar as spelt; else NULL */
    size_t length;             /* of `text`; more than its strlen if a string holds \u0000 */
    const char *spelling;      /* a string between its quotes, if it had escapes; else NULL */
    struct json *first, *next; /* items or members, in order */
    struct json_place place, key_place;
};

struct json_error {
    struct json_place place;
    const char *message;
};

/* Returns NULL and fills `error` if the text is invalid. \udc80 to \udcff are single bytes. */
struct json *json_parse(struct arena *arena, const char *text, size_t size,
                        struct json_error *error);
/* Whether the text holds nothing but white space and comments. */
bool json_is_blank(const char *text, size_t size);

/* These take NULL and values of the wrong type, and then give NULL or false. */
struct json *json_get(const struct json *object, const char *key);
const char *json_string(const struct json *value);
bool json_true(const struct json *value);
/* An array's strings, or a lone string, as a list that ends with NULL; else an empty list. */
const char *const *json_strings(struct arena *arena, const struct json *value);

#define JSON_EACH(item, parent)                                                                    \
    for (struct json *item = json_first(parent); (item); (item) = (item)->next)

static inline struct json *json_first(const struct json *parent)
{
    return parent ? parent->first : NULL;
}

/* Writes a value: on one line if `indent` is 0, else with that many spaces a level. */
void json_write(struct buffer *out, const struct json *value, unsigned indent);
