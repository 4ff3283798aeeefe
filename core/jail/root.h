/* Builds the planned file tree, in init, and moves into it. */
#pragma once

#include "jail/early.h"

/* Sends each planned socket over `control`, as MESSAGE_SOCKET. `parents` is for cover_again. */
int root_build(const struct plan *plan, struct early *early, int control, int *parents);
