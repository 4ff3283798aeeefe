/* The name server inside. Only a question about an allowed name is ever passed to the host's. */
#pragma once

#include "net/aliases.h"
#include "net/gateway.h"

struct nameserver {
    struct gateway *gateway;
    bool local_only; /* there is no network, so a refusal is no news */

    struct watcher udp, tcp;
    struct aliases aliases;
    size_t query_count;
};

/* Takes a datagram socket from inside. The members above `udp` are the caller's to set. */
int nameserver_open(struct nameserver *server, int socket);
