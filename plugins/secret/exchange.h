/* Joins a leg toward the client to one toward the server. */
#pragma once

#include "leg.h"

struct legs {
    struct leg *client, *server;
};

struct legs exchange_start(struct exchange *exchange, bool client_speaks_2, bool server_speaks_2);
/* Lets both write until nothing more changes, and frees the streams that are over. Returns whether
 * anything changed. */
bool exchange_settle(struct exchange *exchange, const struct legs *legs);
void exchange_free(struct exchange *exchange, const struct legs *legs);
