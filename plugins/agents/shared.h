/* State that is the host's own folder: with --no-guard, or by the rules of a version 1 preset. */
#pragma once

#include "preset.h"
#include "settings.h"

struct shared {
    const struct store *store;
    struct strings folders; /* on the host; they must exist at launch */
    struct settings *files;
    size_t file_count;
};

void shared_plan(hutch *h, const struct preset *preset, struct shared *state);
int32_t shared_prepare(hutch *h, struct shared *state);
void shared_finish(hutch *h, const struct shared *state);
