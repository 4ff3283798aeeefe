/* The keys that a table may have. */
#pragma once

#include "helpers/sdk.h"

/* Reports the first mistake in the user's table, and fails. */
int32_t table_check(hutch *h, const char *path, const struct json *root);
