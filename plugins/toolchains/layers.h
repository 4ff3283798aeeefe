/* Private writable layers, over the installations in which a tool keeps state. A layer lasts
 * between a project's runs, until the host changes the installation below it. */
#pragma once

#include "table.h"

struct layers {
    struct layer *all;
    size_t count;
};

void layers_plan(hutch *h, const struct toolchain *toolchain, struct layers *layers);
/* [prepare] Gives each planned layer what an earlier run left. */
int32_t layers_prepare(hutch *h, const struct layers *layers);
