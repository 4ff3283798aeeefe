/* Reads one HTTP/1 message strictly, with llhttp. */
#pragma once

#include <llhttp.h>

#include "head.h"
#include "helpers/buffer.h"

struct message;

/* A hook that returns false stops the reading for good. */
struct message_hooks {
    bool (*head)(struct message *message);
    bool (*body)(struct message *message, const char *bytes, size_t size);
    bool (*end)(struct message *message);
};

struct message {
    /* The caller sets these, and zeroes the rest, before message_start. */
    const struct message_hooks *hooks;
    struct arena *arena;
    struct head *head;

    llhttp_t parser;
    bool bodiless; /* set by the head hook, if no body follows whatever the headers say */
    bool has_head, complete;
    const char *error; /* what is wrong with the message, if a hook did not stop it */
    bool too_large;

    struct buffer line;        /* a request's target, or a response's reason phrase */
    struct buffer name, value; /* the field that is being read */
    bool named;
    size_t head_left, trailers_left;
};

void message_start(struct message *message, llhttp_type_t type);
/* Reads no further than the message's end, and returns how many bytes it took. */
size_t message_read(struct message *message, const char *bytes, size_t size);
void message_free(struct message *message);
