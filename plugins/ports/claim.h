/* Tells, while planning, whether a port of the host's loopback is there to be published. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if a program has the port, or another launch is about to take it. A port that is free
 * counts as taken for other launches from now on. */
bool claim_port(uint16_t port);
