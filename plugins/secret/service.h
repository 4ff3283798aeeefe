/* The confined process that speaks TLS and HTTP.
 *
 * Its settings are JSON: what sites_add_rules reads; "credentials", their descriptions; "values",
 * theirs; "authority", the run's CA and its key; "trust"; and "wrap-key". See notice.h. */
#pragma once

#include <stdint.h>

int32_t service_run(const char *name, int32_t channel);
