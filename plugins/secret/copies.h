/* The other places where the sandbox could find a secret's value. */
#pragma once

#include "helpers/sdk.h"
#include "sites.h"

/* [plan] Masks the env files that set a secret's variable. */
void copies_mask_env_files(hutch *h, const struct sites *sites);
/* [prepare] Keeps out the other variables that hold a value, and warns of the usual files. */
void copies_keep_out(hutch *h, const struct sites *sites);
