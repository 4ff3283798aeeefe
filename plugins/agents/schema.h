/* The keys that a preset may have, and their shapes. */
#pragma once

#include "helpers/sdk.h"

/* Fails with the place of the first mistake. */
int32_t schema_check(hutch *h, const char *file, const struct json *preset);
/* The option whose work a top-level key does, as an organisation may forbid it; or NULL. */
const char *schema_option(const char *key);
