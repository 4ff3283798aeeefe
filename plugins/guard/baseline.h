/* Recording: fills the records at the launch, and finds their places again later. */
#pragma once

#include "record.h"

/* Adds what was found, and how each file is. Another run's record gets only what has not changed
 * since that run began. `tops` are the folders that were given to find_top. */
void baseline_take(const struct finds *finds, const struct strings *tops, struct records *records);
void baseline_find(struct finds *finds, const struct records *records);
