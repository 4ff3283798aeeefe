/* Gives the user the files that containers have left under other ids. */
#pragma once

#include <time.h>

#include "ids.h"

/* [finish] Covers all that the sandbox could write; or, unless the run is `alone`, only its private
 * copies. What has not changed since that time is not a container's of ours, and stays as it is. */
int32_t owners_restore(hutch *h, const struct ids *ids, time_t since, bool alone);
