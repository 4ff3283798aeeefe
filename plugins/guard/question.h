/* Deciding, at a terminal: one question for all that would be withheld. */
#pragma once

#include "compare.h"

/* If the user says so, their fate becomes KEPT. Without a terminal nothing is asked. */
void question_ask(const struct scope *scope, const struct changes *changes);
