/* A toolchain's registries and settings: the hosts that are allowed, and what is repeated inside.
 */
#pragma once

#include "table.h"

/* Allows the hosts that the settings and the entry's variables name, or else its usual registries.
 * Leaves in `settings` what may go inside, and returns the store that they named, or NULL. */
const char *mirrors_plan(hutch *h, const struct table *table, const struct toolchain *toolchain,
                         struct json *settings);
/* Allows a registry unless the network is off, or a policy forbids it. */
void mirrors_allow(hutch *h, const char *rule, uint32_t flags);
/* The same for the host of a URL, which may have a private address. */
void mirrors_allow_url(hutch *h, const char *url);
