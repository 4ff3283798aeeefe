/* Turns the places that were found for the plan into mounts and watches. */
#pragma once

#include "private.h"
#include "shadows.h"

struct covers {
    struct shadow *shadows;
    size_t shadow_count;
    struct private_copy *private;
    size_t private_count;
};

/* Marks each place that gets a cover with COVERED, and leaves WATCH on those that are watched.
 * It serves for a map that is granted during the run too. */
void covers_plan(struct scope *scope, const struct finds *finds, struct covers *covers);
