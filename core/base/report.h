/* hutch's own words: one line each, on stderr, with control characters escaped. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include "helpers/arena.h"

#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

enum { EXIT_HUTCH = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

/* Adds the text of `error`, unless that is 0. */
PRINTF(2) void report(int error, const char *format, ...);
/* Only a line that is not `vital` may be dropped when nobody reads. */
void report_text(const char *text, bool vital);

/* Gives lines, without their ends, to a function in place of stderr; or with NULL, stops that.
 * While other threads report, it may only be started or stopped. */
typedef void report_sink(void *context, const char *line, bool vital);
void report_divert(report_sink *take, void *context);
/* What ends a line on stderr as it is set now. */
const char *report_line_end(void);

#define say(...) report(0, __VA_ARGS__)
/* Failures are negative errnos. This one was printed where its context was known, so callers only
 * pass it on. */
enum { FAILED = -ECANCELED };
#define fail(...) (report(0, __VA_ARGS__), FAILED)
#define fail_with(error, ...) (report(error, __VA_ARGS__), FAILED)

/* `; did you mean "PREFIXNAME"?`, or "". */
const char *suggestion(struct arena *arena, const char *prefix, const char *word,
                       const char *const *names);
