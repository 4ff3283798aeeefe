/* The head of a request or a response, whichever version of HTTP carried it. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"

enum { REQUEST_HEAD_MAX = 64 * 1024, RESPONSE_HEAD_MAX = 256 * 1024 };

struct field {
    const char *name; /* NULL once it is removed */
    char *value;
};

struct fields {
    struct field *items;
    size_t count;
};

enum version { HTTP_1_1, HTTP_1_0, HTTP_2 };

struct head {
    enum version version;
    const char *method, *target; /* of a request */
    unsigned status;             /* of a response */
    char *reason;
    struct fields headers, trailers; /* HTTP/2's :authority is the Host header */
    bool has_body;
};

#define EACH_FIELD(field, fields)                                                                  \
    for (struct field *field = (fields)->items;                                                    \
         field && field < (fields)->items + (fields)->count; (field)++)                            \
        if ((field)->name)

size_t fields_count(const struct fields *fields, const char *name);
/* The value of the first field with that name, or NULL. */
char *fields_get(const struct fields *fields, const char *name);
void fields_remove(struct fields *fields, const char *name);
/* These two keep the name and copy the value. The second replaces every field of that name. */
void fields_add(struct arena *arena, struct fields *fields, const char *name, const char *value);
void fields_set(struct arena *arena, struct fields *fields, const char *name, const char *value);
/* In lower case and with "-" for "_", which many servers take for the same. */
char *field_name(struct arena *arena, const struct field *field);

/* Makes the head announce a body of that size, which is sent at once. */
void head_set_length(struct arena *arena, struct head *head, size_t size);
