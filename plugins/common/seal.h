/* For plugins whose credentials stay outside under --seal. docs/seal.md describes the data. */
#pragma once

#include "helpers/sdk.h"

/* Random letters and digits. */
const char *seal_placeholder(hutch *h);
/* [plan] Seals one token or password for a URL's host, where a GET or HEAD may also go without it.
 * Returns the placeholder that the sandbox gets in its place. */
const char *seal_value(hutch *h, const char *name, const char *url, const char *value);
/* [plan] Tells `hutch status` of a credential that is not sealed. */
void seal_list_readable(hutch *h, const char *name);
