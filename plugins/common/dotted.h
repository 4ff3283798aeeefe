/* JSON objects, read and built by keys such as "tokens.access_token". */
#pragma once

#include "helpers/json.h"

/* These give NULL for an absent key, and take NULL for either argument. */
struct json *dotted_get(const struct json *root, const char *key);
/* A string or a number, as text; NULL if it is empty. */
const char *dotted_text(const struct json *root, const char *key);

struct json *dotted_object(struct arena *arena);
/* Each makes the objects on the way, and does nothing if `key` or the value is NULL. What the
 * value points to is not copied. */
void dotted_put(struct arena *arena, struct json *root, const char *key, const struct json *value);
void dotted_set(struct arena *arena, struct json *root, const char *key, const char *text);
void dotted_set_number(struct arena *arena, struct json *root, const char *key, long long number);
void dotted_set_list(struct arena *arena, struct json *root, const char *key,
                     const char *const *list);

/* NULL unless the text is one JSON object. */
struct json *dotted_parse(struct arena *arena, const char *text);
/* On one line. */
char *dotted_write(struct arena *arena, const struct json *value);
