/* Checked reading of untrusted bytes. A call that returns false has consumed nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at;
    size_t left;
};

/* Takes `size` bytes. `slice` may be NULL, to skip them. */
static inline bool cursor_slice(struct cursor *in, size_t size, struct cursor *slice)
{
    if (size > in->left)
        return false;
    if (slice)
        *slice = (struct cursor){in->at, size};
    in->at += size;
    in->left -= size;
    return true;
}

/* Takes a big-endian number of one to four bytes. */
static inline bool cursor_number(struct cursor *in, size_t width, uint32_t *number)
{
    struct cursor bytes;
    if (!cursor_slice(in, width, &bytes))
        return false;
    *number = 0;
    for (size_t i = 0; i < width; i++)
        *number = *number << 8 | bytes.at[i];
    return true;
}

/* Takes a big-endian length of `width` bytes, then that many bytes. */
static inline bool cursor_block(struct cursor *in, size_t width, struct cursor *block)
{
    struct cursor rest = *in;
    uint32_t size = 0;
    if (!cursor_number(&rest, width, &size) || !cursor_slice(&rest, size, block))
        return false;
    *in = rest;
    return true;
}
