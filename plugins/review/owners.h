/* overlayfs cannot copy a file whose owner or group the sandbox does not map. */
#pragma once

#include "helpers/sdk.h"

/* Warns if the folder has files that the user can change only through another group. It looks at a
 * bounded number of names, the shallowest first. */
void owners_warn(hutch *h, const char *folder);
