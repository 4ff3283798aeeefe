/* Folders that git ignores, by the rules that the host has. */
#pragma once

#include "scan.h"

/* Sets `ignored` for all that an ignored folder's row may stand for: not what is held, in conflict
 * or tracked. */
void ignored_mark(const struct scan *scan);
