/* Which certificate authorities are trusted: inside, and for the real servers. */
#pragma once

#include "helpers/sdk.h"

/* Plans the bundles inside, and the variables that name them. Returns the stores of Java. */
struct strings trust_plan(hutch *h);
/* Fills them with `authority` and the host's own. Returns what servers are checked against. */
const char *trust_prepare(hutch *h, const struct strings *stores, const char *authority);
