/* Finding, at the end: looks through the roots, with an effort that fits the run's length. */
#pragma once

#include "known.h"

/* Adds the places that it meets, and has `known` remember the deep ones. */
void search(struct finds *finds, struct known *known, const struct strings *roots);
