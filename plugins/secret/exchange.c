#include "exchange.h"

#include "response.h"

struct legs exchange_start(struct exchange *exchange, bool client_speaks_2, bool server_speaks_2)
{
    TAILQ_INIT(&exchange->streams);
    return (struct legs){(client_speaks_2 ? http2_toward_client : http1_toward_client)(exchange),
                         (server_speaks_2 ? http2_toward_server : http1_toward_server)(exchange)};
}

/* With `all`, the legs refer to none any more. */
static void free_streams(struct exchange *exchange, bool all)
{
    for (struct stream *stream = TAILQ_FIRST(&exchange->streams), *next = NULL; stream;
         stream = next) {
        next = TAILQ_NEXT(stream, link);
        if (all || (!stream->with_client && !stream->with_server)) {
            response_cut(stream, 0);
            stream_free(stream);
        }
    }
}

bool exchange_settle(struct exchange *exchange, const struct legs *legs)
{
    bool changed = false;
    for (bool again = true; again; changed |= again) {
        again = legs->server->write(legs->server);
        again |= legs->client->write(legs->client);
    }
    free_streams(exchange, false);
    return changed;
}

void exchange_free(struct exchange *exchange, const struct legs *legs)
{
    legs->client->free(legs->client);
    legs->server->free(legs->server);
    free_streams(exchange, true);
}
