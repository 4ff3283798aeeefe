/* Opens URLs from inside in the host's browser. */
#pragma once

#include <hutch/plugin.h>

/* The port that a server listens on, and its number on the other side of the wall. */
struct port_pair {
    uint16_t server, shown;
};

/* Both lists end with a zeroed pair, and must last. */
int32_t opener_plan(hutch *h, const struct port_pair *forwarded, const struct port_pair *published);
int32_t opener_connection(hutch *h, const char *name, int32_t client, int32_t upstream);
