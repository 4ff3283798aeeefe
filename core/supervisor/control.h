/* The socket behind `hutch runs` and `hutch allow`: one request and one JSON reply a connection.
 * Its folder is never inside any sandbox. */
#pragma once

#include "base/places.h"
#include "helpers/json.h"

struct supervisor;

/* A run without one only cannot be reached, so failing is a warning. */
void control_open(struct supervisor *supervisor);
void control_close(struct supervisor *supervisor);

/* Asks "status" or "allow HOST" of a run. NULL if it has ended. */
struct json *control_ask(struct arena *arena, const struct places *places, const char *run,
                         const char *request);
