/* An agent's folders and files: what shows inside, and what is guarded there. */
#pragma once

#include "preset.h"
#include "settings.h"

struct state {
    struct strings folders; /* on the host; they must exist at launch */
    struct settings *files;
    size_t file_count;
};

int32_t state_plan(hutch *h, const struct preset *preset, struct state *state);
int32_t state_prepare(hutch *h, struct state *state);
