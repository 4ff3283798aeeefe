/* A context's credential program, run on the host as kubectl would run it. */
#pragma once

#include "context.h"

/* Returns NULL or the problem. It runs nothing. */
const char *exec_check(hutch *h, const struct context *context);
struct hutch_program exec_program(hutch *h, const struct context *context);
