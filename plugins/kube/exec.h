/* A context's credential program, run on the host as kubectl would run it. */
#pragma once

#include "context.h"

/* Both return NULL or the problem. The first runs nothing. */
const char *exec_check(hutch *h, const struct context *context);
/* Puts the program's token or certificate into the context's user. `expiry` may become NULL. */
const char *exec_fetch(hutch *h, struct context *context, const char **expiry);
