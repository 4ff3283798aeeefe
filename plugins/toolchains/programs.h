/* Shows the programs on the user's PATH, and learns from them which toolchains are installed. */
#pragma once

#include "table.h"

/* Sets `installed`, `on_path` and `root` in the table. Returns the distinct folders of PATH that
 * show inside, without those that the sandbox can write. */
struct strings programs_show(hutch *h, struct table *table);
/* The first file of that name in the folders that can be run, or NULL. */
const char *programs_find(hutch *h, const struct strings *folders, const char *name);
