/* One socket of a connection, with or without TLS. It does not block. */
#pragma once

#include <time.h>

#include <openssl/ssl.h>

#include "helpers/buffer.h"
#include "stream.h"

enum { PATIENCE_SECONDS = 30 };

struct peer {
    int fd;
    SSL *tls;            /* or NULL */
    short awaited;       /* what poll must report before a call can succeed */
    bool ended, cleanly; /* nothing more comes from it; it said so by close_notify */
    bool deaf;           /* nothing more goes to it */
    size_t sent;         /* of its buffer */
};

/* The time of a deadline that is so far ahead. */
time_t deadline_in(int seconds);
bool peer_wait(const struct peer *peer, short events, time_t deadline);
/* Repeats a TLS call until it is done, has failed, or has taken too long. */
bool peer_complete(struct peer *peer, int (*call)(SSL *));
bool peer_speaks_2(const struct peer *peer);

/* Reads what is there, up to WINDOW bytes. */
size_t peer_receive(struct peer *peer, char *bytes);
/* Returns whether the buffer became empty. What a peer no longer hears is dropped, as a server may
 * stop reading an upload and still have an answer. */
bool peer_transmit(struct peer *peer, struct buffer *out);
void peer_stop_sending(struct peer *peer, bool cleanly);
