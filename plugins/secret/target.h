/* The path of a request, and the rules that judge it. */
#pragma once

#include "sites.h"

/* One spelling for a path that starts with "/": no dot segments, doubled slashes or needless
 * escapes. NULL if an escape is broken, or if some server could still read ".." in it. */
char *target_normalise(struct arena *arena, const char *path);
/* Whether one of the site's rules covers a normalised path. */
bool target_allowed(const struct site *site, const char *method, const char *path);
