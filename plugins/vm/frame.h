/* What the runner and the guest's init say to each other on the control port. */
#pragma once

#include "helpers/buffer.h"
#include "helpers/cursor.h"

enum { FRAME_HEADER = 11, FRAME_BYTES_MAX = 32 << 10 };

enum frame_type {
    /* Either way, about a channel. */
    FRAME_OPEN = 1, /* a client came to the door `value` */
    FRAME_DATA,
    FRAME_CREDIT, /* `value` more bytes were passed on */
    FRAME_END,    /* no more data follows */
    FRAME_REFUSE, /* no more data is wanted */
    /* Either way. */
    FRAME_LISTEN, /* of the server on the loopback port `value`; `channel` is an enum server */
    /* From the guest. */
    FRAME_BOOTED,
    FRAME_STOPPED, /* `value` is the signal */
    FRAME_EXITED,  /* `value` is the status */
    /* To the guest. */
    FRAME_SETUP, /* the next part of it */
    FRAME_START,
    FRAME_SIGNAL,
    FRAME_RESIZE, /* a struct winsize */
    FRAME_MODES,  /* a struct termios */
    FRAME_FOREGROUND,
    FRAME_CLOCK, /* a struct timespec */
};

enum server { SERVER_STARTED, SERVER_STOPPED };

struct frame {
    uint32_t type, channel, value;
    struct cursor bytes;
};

/* Returns 1 and takes a frame, 0 while it is incomplete, or -EBADMSG. */
int frame_take(struct cursor *in, struct frame *frame);
void frame_add(struct buffer *out, struct frame frame);
