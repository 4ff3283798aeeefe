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

/* Covers what a map brings during the run. By then, only read-only covers can be had. */
void covers_add(const struct scope *scope, const struct finds *finds);
/* Marks each place that gets a cover with COVERED, and leaves WATCH on those that are watched. */
void covers_plan(struct scope *scope, const struct finds *finds, struct covers *covers);
