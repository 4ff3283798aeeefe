/* One side of a connection, in one version of HTTP. There is no I/O here: the caller gives what it
 * has read, and sends what gathers in `out`. */
#pragma once

#include "stream.h"

struct leg {
    struct exchange *exchange;
    struct buffer out;
    bool ended;  /* nothing more is taken: send what has gathered, and close */
    bool paused; /* the other side is slow, so its peer is not to be read */

    /* Returns how many bytes it took. The rest must be given again later. */
    size_t (*read)(struct leg *leg, const char *bytes, size_t size);
    /* Moves what the streams have for its peer into `out`. Returns whether anything changed. */
    bool (*write)(struct leg *leg);
    /* Its peer sends no more. */
    void (*closed)(struct leg *leg);
    void (*free)(struct leg *leg);
};

#define OWNER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

struct leg *http1_toward_client(struct exchange *exchange);
struct leg *http1_toward_server(struct exchange *exchange);
struct leg *http2_toward_client(struct exchange *exchange);
struct leg *http2_toward_server(struct exchange *exchange);
