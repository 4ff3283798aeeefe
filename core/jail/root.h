/* Builds the planned file tree, in init, and moves into it. */
#pragma once

#include "plan/plan.h"

/* Sends each planned socket over `control`, as MESSAGE_SOCKET. `parents` is for cover_again. */
int root_build(const struct plan *plan, int control, int *parents);
