/* Gives the user the files that containers have left under other ids. */
#pragma once

#include <time.h>

#include "ids.h"

/* The host's folders that the sandbox can write, and, only in finish, its private copies. */
enum { OWNERS_WRITABLE = 1 << 0, OWNERS_COPIED = 1 << 1 };

/* What has not changed since that time is not a container's of ours, and stays as it is. */
int32_t owners_restore(hutch *h, const struct ids *ids, time_t since, unsigned places);
