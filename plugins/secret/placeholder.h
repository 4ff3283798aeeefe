/* What stands for a value inside. */
#pragma once

#include "helpers/sdk.h"

/* The user's random seed, made on first use and kept in hutch's state; NULL after hutch_fail. */
const char *placeholder_seed(hutch *h);
/* Letters and digits that depend on the seed and the name alone. From the value it takes only the
 * length and a well-known prefix. NULL if OpenSSL fails. */
const char *placeholder_make(struct arena *arena, const char *seed, const char *name,
                             const char *value);
