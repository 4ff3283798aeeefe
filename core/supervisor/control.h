/* The socket behind `hutch runs` and `hutch allow`: one request and one JSON reply a connection.
 * Its folder is never inside any sandbox. */
#pragma once

#include "base/places.h"
#include "base/work.h"
#include "helpers/buffer.h"
#include "helpers/json.h"

/* A client may be slow, so its request is read and its reply sent off the loop. */
struct client {
    struct work work;
    struct control *control;
    int fd;
    struct arena arena;
    char *request;
    struct buffer reply;
    STAILQ_ENTRY(client) link; /* for whoever lets it wait */
};

struct control {
    struct loop *loop;
    const struct places *places;
    void (*answer)(struct control *control, struct client *client);
    struct watcher listener;
};

/* The members above `listener` are the caller's to set. A failure is not reported. */
int control_open(struct control *control);
void control_close(struct control *control);
/* Sends the reply that `answer` has written, then or later, and frees the client. */
void control_reply(struct client *client);

/* Asks something of a run. NULL if it has ended. */
struct json *control_ask(struct arena *arena, const struct places *places, const char *run,
                         const char *request);
