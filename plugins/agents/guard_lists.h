/* The project files of the user's own presets. The bundled presets' are in the manifest. */
#pragma once

#include "helpers/sdk.h"

/* Shares those of every preset, as any agent may be started in the project later. */
int32_t guard_lists_share(hutch *h);
