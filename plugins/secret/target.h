/* The path and query of a request. */
#pragma once

#include "helpers/text.h"

/* One spelling for a path that starts with "/": no dot segments, doubled slashes or needless
 * escapes. NULL if an escape is broken, or if some server could still read ".." in it. */
char *target_normalise(struct arena *arena, const char *path);
/* Whether a pattern covers a normalised path as every server reads it. */
bool target_matches(const char *pattern, const char *path);
/* Whether it covers any path as the most generous server reads it. */
bool target_may_match(const char *pattern, const char *path);

/* A name or value of a query or a form. Encoding spares unreserved characters and those in `kept`.
 */
char *target_decode(struct arena *arena, const char *text, size_t size);
char *target_encode(struct arena *arena, const char *text, const char *kept);

char *text_in_case(struct arena *arena, const char *text, int (*convert)(int));
