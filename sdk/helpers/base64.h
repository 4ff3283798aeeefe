/* Base64 with padding and no line breaks. */
#pragma once

#include "helpers/arena.h"

char *base64_encode(struct arena *arena, const void *bytes, size_t size);
