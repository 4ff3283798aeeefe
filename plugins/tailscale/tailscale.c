/* Shows tailscaled's socket where its client looks for it. */
#include "helpers/endpoint.h"

static int32_t plan(hutch *h)
{
    const char *socket = "/run/tailscale/tailscaled.sock";
    if (!socket_find(LIST(socket)))
        return hutch_missing(h, "tailscale", "no usable socket at %s; start tailscaled", socket);
    return hutch_bind(h, socket, NULL, 0);
}

HUTCH_PLUGIN(.plan = plan)
