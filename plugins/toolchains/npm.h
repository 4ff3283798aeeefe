/* Asks npm for its registry. That takes far longer than a launch, so the answer is remembered. */
#pragma once

#include "table.h"

/* Returns the registry without credentials, or NULL. `folders` are those of PATH. */
const char *npm_registry(hutch *h, const struct json *entry, const struct strings *folders);
/* Saves a new answer, if there is one. It writes on the host. */
void npm_remember(hutch *h);
