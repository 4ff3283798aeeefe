/* What hutch adds to an agent's configuration inside: a note on where it runs, and the rules of its
 * organisation, for an agent that would ignore them there. Nothing is written on the host. */
#pragma once

#include "folders.h"
#include "setup.h"

/* [planned] `folders` is NULL where the state is not private. */
int32_t additions_plan(const struct setup *setup, struct folders *folders);
