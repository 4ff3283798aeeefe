/* The hosts that ssh inside may reach. The host's own ssh says what a name stands for. */
#pragma once

#include "helpers/endpoint.h"

/* What `ssh -G` says of one destination. */
struct route {
    struct endpoint asked, server;
    struct strings settings; /* lines of a lower-case keyword, a space and a value */
};

/* Set the first member, and zero the rest. */
struct routes {
    bool unconfigured; /* whether ssh must read no configuration */
    struct route *items;
    size_t count;
};

/* The hosts that --ssh names; else the project's ssh remotes that are in known_hosts. */
int32_t routes_find(hutch *h, struct routes *routes);
/* Adds the network rules. */
int32_t routes_allow(hutch *h, const struct routes *routes);
/* The socket of the agent that the host's ssh would use for the first route, or NULL. */
const char *routes_agent(hutch *h, const struct routes *routes);
