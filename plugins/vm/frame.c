#include "frame.h"

#include <errno.h>

int frame_take(struct cursor *in, struct frame *frame)
{
    struct cursor rest = *in;
    struct frame taken = {0};
    uint32_t size = 0;
    if (!cursor_number(&rest, 1, &taken.type) || !cursor_number(&rest, 4, &taken.channel) ||
        !cursor_number(&rest, 4, &taken.value) || !cursor_number(&rest, 2, &size))
        return 0;
    if (taken.type < FRAME_OPEN || taken.type > FRAME_CLOCK || size > FRAME_BYTES_MAX)
        return -EBADMSG;
    if (!cursor_slice(&rest, size, &taken.bytes))
        return 0;
    *in = rest;
    *frame = taken;
    return 1;
}

static void add_number(struct buffer *out, size_t width, size_t number)
{
    while (width-- > 0)
        buffer_add(out, &(uint8_t){(uint8_t)(number >> 8 * width)}, 1);
}

void frame_add(struct buffer *out, struct frame frame)
{
    add_number(out, 1, frame.type);
    add_number(out, 4, frame.channel);
    add_number(out, 4, frame.value);
    add_number(out, 2, frame.bytes.left);
    if (frame.bytes.left)
        buffer_add(out, frame.bytes.at, frame.bytes.left);
}
