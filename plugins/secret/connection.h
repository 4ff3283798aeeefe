/* One intercepted connection: TLS on both sides, and the exchange between them. */
#pragma once

#include <openssl/ssl.h>

#include "exchange.h"

struct contexts {
    SSL_CTX *toward_client, *toward_server;
};

/* Runs until the connection ends. The sockets do not block, and stay the caller's. */
void connection_run(const struct contexts *contexts, struct exchange *exchange, int client_fd,
                    int server_fd);
