/* The keys of a credential's description, which docs/seal.md explains. */
#pragma once

#include "helpers/json.h"

/* Returns NULL, or what is wrong. A misspelt limit must not pass for no limit. */
const char *schema_check(struct arena *arena, const struct json *description);
