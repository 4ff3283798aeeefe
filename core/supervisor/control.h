/* The socket behind `hutch runs` and `hutch allow`: one request and one JSON reply a connection.
 * Its folder is never inside any sandbox. */
#pragma once

#include "base/loop.h"
#include "base/places.h"
#include "helpers/buffer.h"
#include "helpers/json.h"

struct control {
    struct loop *loop;
    const struct places *places;
    void (*answer)(struct control *control, const char *request, struct buffer *reply);
    struct watcher listener;
};

/* The members above `listener` are the caller's to set. A failure is not reported. */
int control_open(struct control *control);
void control_close(struct control *control);

/* Asks something of a run. NULL if it has ended. */
struct json *control_ask(struct arena *arena, const struct places *places, const char *run,
                         const char *request);
