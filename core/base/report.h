/* hutch's own words: one line each, on stderr, with control characters escaped. */
#pragma once

#include <errno.h>
#include <stddef.h>

#include "helpers/arena.h"

#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

enum { EXIT_HUTCH = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

/* Adds the text of `error`, unless that is 0. */
PRINTF(2) void report(int error, const char *format, ...);

#define say(...) report(0, __VA_ARGS__)
/* Failures are negative errnos. This one was printed where its context was known, so callers only
 * pass it on. */
enum { FAILED = -ECANCELED };
#define fail(...) (report(0, __VA_ARGS__), FAILED)
#define fail_with(error, ...) (report(error, __VA_ARGS__), FAILED)

/* `; did you mean "PREFIXNAME"?`, or "". */
const char *suggestion(struct arena *arena, const char *prefix, const char *word,
                       const char *const *names);
