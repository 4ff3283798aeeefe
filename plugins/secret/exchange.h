/* The HTTP that passes over one connection, a request and its response at a time. There is no I/O
 * here: the caller gives what it has read, and sends what gathers in the two buffers. */
#pragma once

#include "message.h"
#include "notice.h"
#include "scrub.h"
#include "sites.h"

struct exchange {
    /* The caller sets these, and zeroes the rest, before exchange_start. */
    const struct site *site;
    void (*notify)(void *context, struct notice *notice);
    void *context;
    const char *server_fault; /* if set, why no request can be sent */

    struct buffer to_server, to_client;
    bool ended; /* nothing more is taken: send what has gathered, and close */

    struct message request, response;
    const char *path;
    struct scrubber scrubber;
    bool asked;           /* the request's head went to the server */
    bool answered;        /* the final response's head went to the client */
    bool wants_websocket; /* by the request */
    bool is_websocket;    /* by the response */
    bool must_be_query;   /* the request waits in `query` until its body can be judged */
    struct buffer query;
    struct buffer frame_head; /* of the server's next WebSocket frame */
    uint64_t frame_left;
};

void exchange_start(struct exchange *exchange);
/* Returns how many bytes it took. The rest must wait for the response, and be given again. */
size_t exchange_from_client(struct exchange *exchange, const char *bytes, size_t size);
void exchange_from_server(struct exchange *exchange, const char *bytes, size_t size);
void exchange_server_closed(struct exchange *exchange);
void exchange_free(struct exchange *exchange);

/* ---- Between exchange.c, request.c and response.c ---- */

extern const struct message_hooks request_hooks, response_hooks;

/* Ends the exchange with a response of hutch's own. Returns false, for a hook to return. */
__attribute__((format(printf, 3, 4))) bool
exchange_refuse(struct exchange *exchange, enum notice_kind kind, const char *format, ...);
/* Passes on a part of the server's WebSocket stream, and returns its size. */
size_t response_frames(struct exchange *exchange, const char *bytes, size_t size);
