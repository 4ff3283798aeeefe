/* Turns a policy file into values. */
#pragma once

#include "base/document.h"
#include "policy/settings.h"

/* Applies an object of options, then its "commands" section for `command`. Other commands'
 * sections are only checked. What the layer may not set is left out, with a warning. */
int layer_apply(struct settings *settings, const struct document *document,
                const struct json *object, enum layer layer, const char *command);
/* Checks it and applies nothing. */
int layer_check(struct settings *settings, const struct document *document,
                const struct json *object);
