/* A private file inside whose text the plugin replaces while the command runs. */
#pragma once

#include "helpers/sdk.h"

/* [run] Opens a file that the plugin made with HUTCH_WRITE. Call it on the event "started": later,
 * the sandbox could have put something else there. Returns a descriptor, or -1 after a warning. */
int refill_open(hutch *h, const char *path);
/* A reader never finds the file empty, and may find blank lines at its end. */
int refill(int fd, const char *text);
