/* What the user's options and the organisation's policy mean for an agent. */
#pragma once

#include "helpers/sdk.h"

/* The patterns of --guard-except, made absolute. */
const char *const *guard_exceptions(hutch *h);
/* Whether a path is the host's own inside: by --guard-except, or with the guard off. */
bool guard_excepts(hutch *h, const char *path);
bool guard_is_strict(hutch *h);
bool option_is_forbidden(hutch *h, const char *option);
/* The value that a list option such as --env gives a name: "" for the bare name, else NULL. */
const char *option_entry(hutch *h, const char *option, const char *name);
