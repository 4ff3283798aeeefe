/* What the gateway refused, summed up. */
#pragma once

#include <stdint.h>

#include "base/table.h"
#include "helpers/buffer.h"
#include "plan/plan.h"

/* Starts as {0}. */
struct refusals {
    struct refusal **all;
    size_t count;
    struct table by_key;
    uint64_t uncounted; /* those past the limit of distinct ones */
};

/* `reason` must last. A new one gives its line for the sandbox to read, with the command that would
 * lift it or the verdict against that; any other gives NULL. */
const char *refusals_add(struct refusals *refusals, const struct plan *plan, const char *host,
                         uint16_t port, const char *reason);
/* One line each, with what would allow it. */
void refusals_report(const struct refusals *refusals, const struct plan *plan);
/* Adds them to the array that is open. */
void refusals_write_json(struct buffer *out, const struct refusals *refusals);
