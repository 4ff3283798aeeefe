/* The other places where the sandbox could find a secret's value. */
#pragma once

#include "supply.h"

/* [plan] Masks the env files that set a secret's variable. */
void copies_mask_env_files(hutch *h, const struct sites *sites);
/* [prepare] Keeps out the other variables that hold a value, and warns of the usual files. */
void copies_keep_out(hutch *h, const struct sites *sites, const struct supply *supplies);
/* Whether a mask or a denial hides the host path. */
bool copies_is_covered(hutch *h, const char *path);
