/* Git's settings inside are a private copy. At the end its harmless changes go to the host. */
#pragma once

#include "common/held.h"
#include "scope.h"

struct shadow {
    const char *path;
    const char *text; /* what the sandbox started with */
};

/* Plans the copy. False for a file that git itself would refuse, which has no harmless part. */
bool shadow_plan(const struct scope *scope, const char *path, struct shadow *shadow);
/* Adds the core.hooksPath that an earlier run set. */
void shadow_prepare(const struct scope *scope, const struct held_rows *rows, struct shadow *shadow);
void shadow_carry_back(const struct scope *scope, const struct shadow *shadow);
