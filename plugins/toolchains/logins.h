/* The mirrors' tokens and passwords under --seal, which gives the sandbox placeholders for them.
 * Without --seal it gets nothing. */
#pragma once

#include "table.h"

bool logins_are_sealed(hutch *h);
/* For `struct scrub`, whose `data` is the plugin's handle: seals the login in a URL. */
const char *logins_seal_url(void *data, const char *url, const char *login);
/* Seals the settings that the entry lists as "logins", where they belong to a mirror that is kept.
 * Returns the placeholders, as they now stand in the tree. */
struct strings logins_seal(hutch *h, const struct json *entry, struct json *settings);
