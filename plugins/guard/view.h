/* What the guard asks about the plan, for a job, which may not call the host. */
#pragma once

#include "helpers/sdk.h"

struct view {
    struct arena arena;
    struct writable *binds;
    size_t count;
    const char *const *masked, *const *denied;
};

/* Takes the place of what the view had. It reads no disk. */
void view_take(hutch *h, struct view *view);
/* Whether `access` would give WRITABLE. */
bool view_is_writable(const struct view *view, const char *path);
