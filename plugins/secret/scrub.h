/* Turns values back into their placeholders, in a stream that may be cut anywhere. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"
#include "helpers/buffer.h"

struct disguise {
    const char *value, *placeholder;
    size_t length;
    size_t lead; /* how many of the value's first bytes the timing of output may give away */
    bool plain;  /* the value has only the characters that tokens usually have */
};

/* Starts as {0}. */
struct scrubber {
    struct arena arena;
    struct disguise *disguises;
    size_t count;
    struct buffer held;
};

/* Overwrites each `from` with `to`, which is as long. Returns whether there was one. */
bool swap_text(char *bytes, size_t size, const char *from, const char *to);

/* Both are copied. They are not empty, and free of control characters. The placeholder is cut or
 * repeated to the value's length, so that scrubbing never changes the length of a message. */
void scrubber_learn(struct scrubber *scrubber, const char *value, const char *placeholder);
/* Scrubs bytes that are complete in themselves. */
void scrubber_apply(const struct scrubber *scrubber, char *bytes, size_t size);
/* Takes the stream's next bytes, and adds those that may be sent to `out`. */
void scrubber_feed(struct scrubber *scrubber, const char *bytes, size_t size, bool last,
                   struct buffer *out);
void scrubber_free(struct scrubber *scrubber);
