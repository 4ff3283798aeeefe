/* Where images come from. */
#pragma once

#include "helpers/sdk.h"

/* [plan] Allows the usual registries and the user's mirrors, and gives the engine its settings. */
int32_t registries_plan(hutch *h);
