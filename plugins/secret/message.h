/* One HTTP/1 message: read strictly with llhttp, and written out from what was understood. */
#pragma once

#include <stdbool.h>

#include <llhttp.h>

#include "helpers/arena.h"
#include "helpers/buffer.h"

enum { REQUEST_HEAD_MAX = 64 * 1024, RESPONSE_HEAD_MAX = 256 * 1024 };

struct field {
    const char *name; /* NULL once it is removed */
    char *value;
};

struct fields {
    struct field *items;
    size_t count;
};

struct exchange;

/* A hook that returns false stops the reading for good. */
struct message_hooks {
    bool (*head)(struct exchange *exchange);
    bool (*body)(struct exchange *exchange, const char *bytes, size_t size);
    bool (*end)(struct exchange *exchange);
};

struct message {
    llhttp_t parser;
    const struct message_hooks *hooks;
    struct exchange *exchange;
    struct arena arena;

    struct buffer line; /* a request's target, or a response's reason phrase */
    struct fields headers, trailers;
    bool chunked;
    bool bodiless; /* set by the head hook, if no body follows whatever the headers say */

    bool has_head, complete;
    const char *error; /* what is wrong with the message, if a hook did not stop it */
    bool too_large;

    struct buffer name, value; /* the field that is being read */
    bool named;
    size_t head_left, trailers_left;
};

/* Begins a new message in one that is zeroed or was used. */
void message_start(struct message *message, llhttp_type_t type, const struct message_hooks *hooks,
                   struct exchange *exchange);
/* Reads no further than the message's end, and returns how many bytes it took. */
size_t message_read(struct message *message, const char *bytes, size_t size);
void message_free(struct message *message);

size_t fields_count(const struct fields *fields, const char *name);
/* The value of the first field with that name, or NULL. */
char *fields_get(const struct fields *fields, const char *name);
void fields_remove(struct fields *fields, const char *name);
/* Replaces every header of that name by one. */
void message_set(struct message *message, const char *name, const char *value);

/* Writes the fields and the empty line. */
void fields_write(const struct fields *fields, struct buffer *out);
/* These two frame the body as the message's head announces it. */
void message_write_body(const struct message *message, const char *bytes, size_t size,
                        struct buffer *out);
void message_write_end(const struct message *message, struct buffer *out);
