/* The last stage: does what was decided. Nothing is replaced before its copy is on the disk, and a
 * change that cannot be carried out becomes one that is named. */
#pragma once

#include "compare.h"

void carry_out(const struct scope *scope, const struct changes *changes);
