/* What the terminal filter promises for any input, judged by a second reader of its output. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "helpers/text.h"
#include "tty/filter.h"

/* These three take what follows ESC, and give its length, or 0 if it is forbidden or not whole. */
static inline size_t control_length(const char *at)
{
    size_t end = 1;
    while (at[end] >= ' ' && at[end] < '@')
        end++;
    unsigned long number = strtoul(at + 1, NULL, 10);
    bool size_or_stack = number == 14 || number == 16 || number == 18 || number / 2 == 11;
    if (at[end] < '@' || at[end] > '~' || at[end] == 'i' || (at[end] == 't' && !size_or_stack) ||
        (strchr("yz", at[end]) && memchr(at, '*', end)))
        return 0;
    return end + 1;
}

static inline size_t command_length(const char *at)
{
    size_t end = 1;
    while ((unsigned char)at[end] >= ' ')
        end++;
    unsigned long number = strtoul(at + 1, NULL, 10);
    bool title_or_colour = number <= 2 || number == 4 || (number >= 10 && number <= 19) ||
                           (number >= 104 && number <= 119);
    if (at[1] < '0' || at[1] > '9' ||
        !(title_or_colour || number == 8 || number == 9 || number == 133 ||
          text_after(at, "]777;notify;")))
        return 0;
    return at[end] == '\a' ? end + 1 : text_after(at + end, "\033\\") ? end + 2 : 0;
}

static inline size_t sequence_length(const char *at)
{
    if (*at == '[' || *at == ']')
        return *at == '[' ? control_length(at) : command_length(at);
    size_t end = 0;
    while (at[end] >= ' ' && at[end] < '0')
        end++;
    return strchr("PX^_k% ", *at) || at[end] < '0' || at[end] > '~' ? 0 : end + 1;
}

static inline bool output_is_harmless(const struct buffer *out)
{
    for (size_t at = 0, length; at < out->size; at += length ? length : 1) {
        const unsigned char *byte = (const unsigned char *)out->bytes + at;
        length = utf8_length(out->bytes + at, out->size - at);
        if (*byte == 0x05 || (*byte >= 0x80 && *byte < 0xa0) ||
            (*byte == 0xc2 && length && byte[1] < 0xa0))
            return false;
    }
    for (size_t at = 0; at < out->size; at++) {
        if (out->bytes[at] != '\033')
            continue;
        size_t length = sequence_length(out->bytes + at + 1);
        if (!length)
            return false;
        at += length;
    }
    return true;
}

/* The CAN at the end settles whatever the filter still holds. */
static inline struct buffer filtered(const char *bytes, size_t size, size_t piece)
{
    struct filter filter = {0};
    struct buffer out = {0};
    for (size_t at = 0; at < size; at += piece)
        filter_feed(&filter, bytes + at, size - at < piece ? size - at : piece, &out);
    filter_feed(&filter, "\030", 1, &out);
    return out;
}

static inline bool same_bytes(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && memcmp(buffer_text(a), buffer_text(b), a->size) == 0;
}

/* Returns the promise that is broken, or NULL. */
static inline const char *broken_promise(const char *bytes, size_t size, size_t piece)
{
    auto_buffer struct buffer whole = filtered(bytes, size, size);
    auto_buffer struct buffer split = filtered(bytes, size, piece);
    auto_buffer struct buffer twice = filtered(whole.bytes, whole.size, whole.size);
    if (!output_is_harmless(&whole))
        return "no forbidden sequence gets through";
    if (!same_bytes(&whole, &split))
        return "how the input is split makes no difference";
    return same_bytes(&whole, &twice) ? NULL : "filtering twice equals filtering once";
}
