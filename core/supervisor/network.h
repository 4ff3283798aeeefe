/* Joins the gateway to init, the plugins and the record of refusals. */
#pragma once

#include "jail/jail.h"
#include "net/nameserver.h"
#include "supervisor/events.h"
#include "supervisor/refusals.h"

struct network {
    struct plan *plan;
    const struct jail *jail;
    struct events *events;

    struct gateway gateway;
    struct nameserver names;
    struct refusals refusals;
    int summary; /* the file inside that lists them */
    LIST_HEAD(, plugin_relay) relays;
};

/* The members above `gateway` are the caller's to set. Takes init's two sockets, which are -1 on
 * the host's network. */
int network_open(struct network *network, int netlink, int dns);
/* Opens the planned addresses and ports, once init can make sockets. */
int network_start(struct network *network);
/* Allows a host while running, or returns why not. A user has `chosen` it, or else a plugin. */
const char *network_grant(struct network *network, const char *text, uint32_t flags, const char *by,
                          bool chosen);
/* These three report no failure. */
int network_verdict(struct network *network, const char *host, bool allow, const char *by);
int network_open_port(struct network *network, const struct port *port);
int network_relay(struct network *network, int first, int second);
