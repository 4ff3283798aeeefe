/* A toolchain's registries: the usual ones, or the mirrors that the user's configuration names. */
#pragma once

#include "table.h"

/* Allows the hosts, and repeats the settings that name them inside, without credentials.
 * `registry` is NULL, or overrides the setting of that name. Returns that setting, or NULL. */
const char *mirrors_plan(hutch *h, const struct json *entry, const char *registry);
/* Allows a registry unless the network is off, or a policy forbids it. */
void mirrors_allow(hutch *h, const char *rule, uint32_t flags);
/* Makes a private file inside, unless the user maps the real one. */
void mirrors_write(hutch *h, const char *path, const char *text);
