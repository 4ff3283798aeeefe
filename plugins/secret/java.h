/* Java reads no variable for its authorities, so its own stores are replaced. */
#pragma once

#include "helpers/sdk.h"

/* [planned] The stores of the Java installations that show inside. */
struct strings java_plan(hutch *h);
/* [prepare] `authority` is the run's CA, and `bundle` all that are trusted inside, in PEM. */
void java_prepare(hutch *h, const struct strings *stores, const char *authority,
                  const char *bundle);
