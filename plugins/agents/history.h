/* This project's sessions and memory, which cross in both directions. */
#pragma once

#include "mirror.h"
#include "preset.h"

struct history_folder {
    const char *path;
    const struct json *rule;
};

struct history {
    const struct preset *preset;
    const struct folders *folders;
    struct history_folder *items;
    size_t count;
    const char *slug;
    bool claimed;
};

/* [plan] */
void history_plan(struct history *history, const char *repository);
void history_bring_in(const struct history *history, struct mirror *mirror);
void history_carry_back(const struct history *history, struct mirror *mirror);
