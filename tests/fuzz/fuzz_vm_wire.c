/* What a guest sends on the control port, in pieces of every size. */
#include <sys/param.h>
#include <sys/socket.h>

#include "doors.h"
#include "fuzz.h"
#include "helpers/cleanup.h"

/* With no socket listed, a door leads nowhere. Ports are left out, so nothing is dialled. */
static int handle(struct wire *wire, const struct frame *frame)
{
    static struct doors doors = {.next_channel = CHANNEL_FIRST_OF_RUNNER};
    doors.wire = wire;
    bool port = frame->value < DOOR_SOCKETS;
    if (frame->type == FRAME_OPEN && port)
        wire_attach(wire, frame->channel, socket(AF_UNIX, SOCK_STREAM, 0), CHANNEL_WRITES);
    return port ? 0 : doors_handle(&doors, frame);
}

static void check_bounds(const struct wire *wire)
{
    if (wire->in.size >= FRAME_HEADER + FRAME_BYTES_MAX || wire->channel_count > CHANNELS_MAX)
        abort();
    for (const struct channel *channel = wire->channels; channel; channel = channel->next)
        if (channel->pending.size > CHANNEL_WINDOW || channel->credit > CHANNEL_WINDOW ||
            wire_find(wire, channel->number) != channel)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire wire = {-1, handle};
    wire_attach(&wire, STDIN_FILENO, socket(AF_UNIX, SOCK_STREAM, 0), CHANNEL_READS)->credit = 100;
    wire_attach(&wire, STDOUT_FILENO, socket(AF_UNIX, SOCK_STREAM, 0), CHANNEL_WRITES);
    struct cursor in = {data, size}, piece;
    for (size_t step = 1; in.left && cursor_slice(&in, MIN(step, in.left), &piece); step += 3) {
        if (wire_receive(&wire, piece.at, piece.left) < 0)
            break;
        check_bounds(&wire);
    }
    wire_free(&wire);
    return 0;
}
