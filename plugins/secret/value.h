/* Where a secret's value comes from. */
#pragma once

#include "helpers/sdk.h"

/* [plan] Checks the file or command that is named for a secret, and hides the file. */
int32_t value_plan(hutch *h, const char *name);
/* [plan] Whether the host's environment or an option gives it, as far as that can be told yet. */
bool value_is_likely(hutch *h, const char *name);
/* [prepare] `value` stays NULL if there is none and the launch may go on without it. */
int32_t value_fetch(hutch *h, const char *name, bool required, const char **value);
