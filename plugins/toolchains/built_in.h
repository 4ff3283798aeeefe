/* The addresses that are built into a package manager. They are read from its own files, since
 * running it takes far longer than a launch. */
#pragma once

#include "memory.h"

/* `places` maps file patterns, from the folder of the program's real file, to marks. A mark stands
 * for the first https URL that holds or follows it. The answer lasts until the program changes. */
struct strings built_in_urls(struct memory *memory, const char *program, const struct json *places);
