/* A request to open a URL, as it comes from inside. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "helpers/arena.h"

struct url {
    bool secure;      /* https */
    bool local;       /* it means this machine */
    const char *host; /* in lower case */
    uint16_t port;
    const char *rest; /* the path, query and fragment */
};

struct request {
    const char *text; /* the URL, with nothing in it that a shell or a browser might split at */
    struct url url;
    uint16_t callback; /* the port of a localhost URL in the query, or 0 */
};

/* Returns NULL, or the reason for refusing. The reason never quotes the request. */
const char *request_parse(struct arena *arena, const char *bytes, size_t size,
                          struct request *request);
