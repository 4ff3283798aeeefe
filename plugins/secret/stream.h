/* One request and its response: the model that both versions of HTTP share. A leg reads its peer's
 * message into a stream, whose judged form gathers in a flow, from which the other leg writes. */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "head.h"
#include "notice.h"
#include "scrub.h"
#include "sites.h"

enum { WINDOW = 128 * 1024, WRAP_KEY_SIZE = 32 }; /* no more is read while a window waits */
enum { REDIRECTS_KEPT = 512 };

/* The way to the supervisor. A credential's values are an object with "value", "key-id",
 * "session", "user", "certificate", "expires" (seconds), "renews" and "problem", where it has them,
 * and a "serial" that changes with them. */
struct keeper {
    void (*notify)(struct keeper *keeper, const struct notice *notice);
    const struct json *(*values)(struct keeper *keeper, struct arena *arena, size_t credential);
    /* Waits for the answer; NULL if none comes. */
    const struct json *(*ask)(struct keeper *keeper, struct arena *arena,
                              const struct notice *notice, const char *text);
    unsigned char wrap_key[WRAP_KEY_SIZE];
    atomic_size_t gathered; /* the bytes of all the bodies that wait to be judged */
    _Atomic uint64_t redirects[REDIRECTS_KEPT]; /* see redirects.h */
    atomic_size_t redirect_count;
};

/* Whether they must be renewed before they are used. */
bool values_run_out(const struct json *values);

/* The streams of one connection. */
struct exchange {
    /* The caller sets these and zeroes the rest. */
    const struct site *site;
    struct keeper *keeper;
    const char *server_fault; /* if set, why no request can be sent */
    const char *certificate;  /* the client certificate that the server was shown, or NULL */

    TAILQ_HEAD(, stream) streams; /* oldest first */
    bool retiring;                /* the client is to take new requests elsewhere */
    struct stream *refreshing;    /* it goes on even if its client leaves */
};

struct flow {
    bool ready, ended; /* the head may be written; the body and the trailers are all here */
    struct buffer body;
    /* The writing leg's own. */
    bool begun, finished, chunked;
    size_t sent;
    /* The reading leg's own: bytes for which its peer's window has not been opened again. */
    size_t unacknowledged;
};

/* A credential's placeholder in a request. */
struct use {
    const struct credential *credential;
    const char *unwrapped; /* in place of a credential: the token that an exchange gave */
    enum { IN_HEADER, IN_BASIC, IN_QUERY, IN_BODY, IN_SIGNATURE, IN_ANY_HEADER } place;
    size_t header;              /* an index */
    const char *before, *after; /* around it in that header; decoded, if it is Basic */
    const struct json *values;  /* as they were sent */
};

/* Why a request's body must be whole before anything is sent. */
enum gathering { GATHER_NOTHING, GATHER_GRAPHQL, GATHER_LFS, GATHER_TOKEN, GATHER_SIGNED };

struct stream {
    TAILQ_ENTRY(stream) link;
    struct exchange *exchange;
    struct arena arena;
    struct head request, response;
    struct head *interim; /* the 1xx responses that wait */
    size_t interim_count, interim_sent;
    struct flow up, down;

    bool with_client, with_server; /* a leg still refers to it */
    int32_t client_id, server_id;  /* in HTTP/2 */
    bool client_reset, server_reset;
    bool answered_here; /* the response is hutch's own, and the server has no more part */
    bool refused;
    bool cut;            /* the response will not be completed */
    uint32_t cut_reason; /* an error code of HTTP/2 */
    bool tunnel;         /* after a 101 */

    const char *path;       /* as it is sent */
    const char *clean_path; /* normalised; NULL if it cannot be */
    const char *upgrade;    /* the protocol that the client may switch to */
    enum gathering gathering;
    struct buffer gathered; /* the request's body, and later that of a response that is caught */
    size_t taken;           /* of those bytes, what went on as a body and still counts */
    struct use *uses;
    size_t use_count;
    struct signing *signing;        /* see sigv4.h */
    const struct credential *login; /* whose refresh this is */
    const char *scope;              /* that the refresh asks for, or NULL */
    bool redirected;                /* a server sent the client to this very URL */
    bool anonymous; /* under --seal, it has no credential and no rule of the user's covers it */
    bool exchanges; /* it asks for a short-lived token */
    bool catching;  /* the response is being gathered, for the tokens in it */

    struct scrubber scrubber;
    enum { FRAMES_NONE, FRAMES_WEBSOCKET, FRAMES_SPDY, FRAMES_GRPC } frames;
    struct buffer frame_head;
    uint64_t frame_left;
};

#define EACH_STREAM(stream, exchange) TAILQ_FOREACH(stream, &(exchange)->streams, link)

struct stream *stream_new(struct exchange *exchange);
void stream_free(struct stream *stream);

/* Fills in the host and the request. */
struct notice stream_notice(const struct stream *stream, enum notice_kind kind);
/* Gives a response of hutch's own. */
void stream_answer(struct stream *stream, unsigned status, const char *type, const char *body);
/* Answers with the reason, and tells the supervisor. Returns false, for the caller to return. */
__attribute__((format(printf, 3, 4))) bool
stream_refuse(struct stream *stream, enum notice_kind kind, const char *format, ...);
/* The same, with the --allow-http that would let the request pass. */
bool stream_refuse_by_rule(struct stream *stream, enum notice_kind kind, const char *why);
/* Adds to `gathered`. False past `max` bytes, or when the service has too much in all. */
bool stream_gather(struct stream *stream, const char *bytes, size_t size, size_t max);
/* Empties `gathered`, into the arena or the empty body of a flow. */
char *stream_take_text(struct stream *stream);
void stream_take_body(struct stream *stream, struct flow *flow);
