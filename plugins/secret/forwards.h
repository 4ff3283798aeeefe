/* A forwarded port leads to the host's loopback without passing the service. */
#pragma once

#include "grants.h"

/* [planned] Fails if a forward goes round a host of --secret or --allow-http, and warns if it goes
 * round one of a sealed login. */
int32_t forwards_check(hutch *h, const struct sites *sites, const struct origins *origins);
