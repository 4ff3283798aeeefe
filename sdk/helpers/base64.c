#include "helpers/base64.h"

#include <stdint.h>

char *base64_encode(struct arena *arena, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *from = bytes;
    char *text = arena_alloc(arena, (size + 2) / 3 * 4 + 1), *to = text;
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)from[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *to++ = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}
