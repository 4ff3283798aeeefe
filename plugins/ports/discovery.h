/* --auto-publish: finds the servers that start inside, and shows each on the host's loopback. */
#pragma once

#include <hutch/plugin.h>

struct discovery;

/* [prepare] */
struct discovery *discovery_start(hutch *h);
/* Leaves a port alone. `discovery` may be NULL. */
void discovery_skip(struct discovery *discovery, uint16_t port);
