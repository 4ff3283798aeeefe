/* A context under --seal. */
#pragma once

#include "context.h"

/* Describes the user's credential, and leaves a placeholder in the context. `rule` is the server's.
 */
void sealed_plan(hutch *h, struct context *context, const char *name, const char *rule);
