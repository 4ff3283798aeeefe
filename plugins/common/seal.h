/* For plugins whose credentials stay outside under --seal. docs/seal.md describes the data. */
#pragma once

#include "helpers/sdk.h"

/* Inside, the authorities that a client of a sealed host must trust. */
#define SEAL_BUNDLE "/run/hutch-secret/ca-bundle.pem"

/* Random letters and digits. */
const char *seal_placeholder(hutch *h);
/* [plan] Seals one token or password for downloads from a URL's host, which may also go without it.
 * Returns the placeholder that the sandbox gets in its place. */
const char *seal_value(hutch *h, const char *name, const char *url, const char *value);
/* [plan] Shares a description, with the program that renews the credential unless that is NULL. */
void seal_describe(hutch *h, const struct json *description, const struct hutch_program *program);
/* [prepare] Hands on what that program printed, or NULL if it failed, so that it runs only once. */
void seal_offer(hutch *h, const char *name, const struct json *output);
/* [plan] Tells `hutch status` of a credential that is not sealed. */
void seal_list_readable(hutch *h, const char *name);
