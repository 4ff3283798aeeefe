/* The host's HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Every connection is a CONNECT tunnel. */
#pragma once

#include "net/rules.h"

enum { PROXY_REPLY_MAX = 8192 };

struct proxy {
    const char *host;
    uint16_t port;
    const char *request;
};

/* Returns 1 and fills `proxy`, 0 to go directly, or -EINVAL if the setting cannot be used. */
int proxy_for(struct arena *arena, const char *host, uint16_t port, struct proxy *proxy);
/* Takes the proxy's reply off a socket, and nothing after it. Returns its HTTP status, 0 while it
 * is incomplete, or -EPROTO. */
int proxy_take_reply(int socket);
