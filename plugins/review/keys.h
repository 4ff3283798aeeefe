/* Puts held keys into the host's settings file. */
#pragma once

#include "common/held.h"

/* The text that the file would have. Returns what is wrong, or NULL. */
const char *keys_merge(struct arena *arena, const struct held_row *row, struct buffer *text);
