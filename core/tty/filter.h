/* Takes out of terminal output the sequences that act on the host, and notes the modes set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "helpers/buffer.h"

enum { SEQUENCE_MAX = 4096, COPIED_MAX = 1 << 20 };

/* Starts as {0}. */
struct filter {
    enum { IN_TEXT, IN_CHARACTER, IN_ESCAPE, IN_CONTROL, IN_STRING, IN_STRING_ESCAPE } state;
    char held[SEQUENCE_MAX + 1]; /* the sequence so far, without its ESC */
    size_t size;
    bool dropping;
    /* If set, text for the clipboard passes, and this takes what `held` has no room for. */
    struct buffer *copied;
    bool dropped_copy;

    uint32_t modes; /* a bit for each that differs from the usual */
    unsigned keyboard_depth, keyboard_flags;
};

void filter_feed(struct filter *filter, const char *bytes, size_t size, struct buffer *out);
bool filter_is_full_screen(const struct filter *filter);
/* Adds the sequences that undo the noted modes, or with `again` set them again. */
void filter_write_modes(const struct filter *filter, bool again, struct buffer *out);
