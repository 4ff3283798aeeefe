#include "wire.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "helpers/arena.h"
#include "helpers/cleanup.h"

/* With this much unsent, no channel is read. */
enum { BACKLOG_USUAL = 256 << 10 };

const struct pollfd *waits_add(struct waits *waits, int fd, short events)
{
    waits->all[waits->count] = (struct pollfd){events ? fd : -1, events};
    return &waits->all[waits->count++];
}

void wire_send(struct wire *wire, struct frame frame)
{
    frame_add(&wire->out, frame);
}

struct channel *wire_find(const struct wire *wire, uint32_t number)
{
    struct channel *channel = wire->channels;
    while (channel && channel->number != number)
        channel = channel->next;
    return channel;
}

struct channel *wire_attach(struct wire *wire, uint32_t number, int fd, unsigned directions)
{
    if (fd < 0 || wire->channel_count == CHANNELS_MAX) {
        close_fd(&fd);
        wire_send(wire, (struct frame){FRAME_END, number});
        wire_send(wire, (struct frame){FRAME_REFUSE, number});
        return NULL;
    }
    struct channel *channel = must_realloc(NULL, sizeof *channel);
    *channel = (struct channel){wire->channels,
                                number,
                                fd,
                                .reads = directions & CHANNEL_READS,
                                .writes = directions & CHANNEL_WRITES,
                                .blocks = !(fcntl(fd, F_GETFL) & O_NONBLOCK),
                                .credit = CHANNEL_WINDOW};
    wire->channel_count++;
    return wire->channels = channel;
}

static int take_frame(struct wire *wire, const struct frame *frame)
{
    struct channel *channel = wire_find(wire, frame->channel);
    if (frame->type == FRAME_OPEN && (channel || frame->channel <= CHANNEL_TERMINAL))
        return -EBADMSG;
    if (frame->type == FRAME_OPEN || frame->type > FRAME_REFUSE)
        return wire->handle(wire, frame);
    /* A frame may cross the news that its channel has gone. */
    if (!channel)
        return 0;
    if (frame->type == FRAME_CREDIT && frame->value > CHANNEL_WINDOW - channel->credit)
        return -EBADMSG;
    if (frame->type == FRAME_DATA && frame->bytes.left > CHANNEL_WINDOW - channel->pending.size)
        return -EBADMSG;
    if (frame->type == FRAME_CREDIT)
        channel->credit += frame->value;
    else if (frame->type == FRAME_END)
        channel->ending = true;
    else if (frame->type == FRAME_REFUSE)
        channel->reads = false;
    else if (channel->writes && !channel->ending)
        buffer_add(&channel->pending, frame->bytes.at, frame->bytes.left);
    return 0;
}

int wire_receive(struct wire *wire, const void *bytes, size_t size)
{
    buffer_add(&wire->in, bytes, size);
    struct cursor in = {(const uint8_t *)wire->in.bytes, wire->in.size};
    struct frame frame;
    int result = 0;
    while (result >= 0 && (result = frame_take(&in, &frame)) > 0)
        result = take_frame(wire, &frame);
    buffer_drop(&wire->in, wire->in.size - in.left);
    return result < 0 ? result : 0;
}

static bool may_read(const struct wire *wire, const struct channel *channel)
{
    return channel->reads && !channel->paused && channel->credit && wire->out.size < BACKLOG_USUAL;
}

void wire_collect(struct wire *wire, struct channel *channel)
{
    if (!channel || !may_read(wire, channel))
        return;
    uint8_t bytes[FRAME_BYTES_MAX];
    ssize_t size = read(channel->fd, bytes, MIN(sizeof bytes, channel->credit));
    if (size > 0) {
        channel->credit -= (size_t)size;
        wire_send(wire, (struct frame){FRAME_DATA, channel->number, 0, {bytes, (size_t)size}});
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        channel->reads = false;
        wire_send(wire, (struct frame){FRAME_END, channel->number});
    }
}

/* A caller's pipe must stay blocking for its other users. Once ready, it takes PIPE_BUF at once. */
static void deliver(struct wire *wire, struct channel *channel)
{
    struct buffer *pending = &channel->pending;
    size_t done = 0;
    ssize_t size = 0;
    while (done < pending->size && poll(&(struct pollfd){channel->fd, POLLOUT}, 1, 0) > 0 &&
           (size = write(channel->fd, pending->bytes + done,
                         MIN(pending->size - done, channel->blocks ? PIPE_BUF : SIZE_MAX))) > 0)
        done += (size_t)size;
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
        buffer_drop(pending, pending->size);
        channel->writes = false;
        wire_send(wire, (struct frame){FRAME_REFUSE, channel->number});
    } else if (done) {
        buffer_drop(pending, done);
        wire_send(wire, (struct frame){FRAME_CREDIT, channel->number, (uint32_t)done});
    }
    if (channel->writes && channel->ending && !pending->size) {
        channel->writes = false;
        if (channel->number > CHANNEL_TERMINAL)
            shutdown(channel->fd, SHUT_WR);
    }
}

static void remove_channel(struct wire *wire, struct channel **place)
{
    struct channel *channel = *place;
    *place = channel->next;
    wire->channel_count--;
    close(channel->fd);
    buffer_free(&channel->pending);
    free(channel);
}

static void serve_channels(struct wire *wire)
{
    for (struct channel **place = &wire->channels, *channel; (channel = *place);) {
        if (channel->wait && channel->wait->revents & ~POLLOUT)
            wire_collect(wire, channel);
        channel->wait = NULL;
        deliver(wire, channel);
        if (channel->reads || channel->writes)
            place = &channel->next;
        else
            remove_channel(wire, place);
    }
}

static int read_port(struct wire *wire)
{
    char bytes[2 * FRAME_BYTES_MAX];
    ssize_t size = read(wire->port, bytes, sizeof bytes);
    if (size > 0)
        return wire_receive(wire, bytes, (size_t)size);
    return size < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -ECONNRESET;
}

static void write_port(struct wire *wire)
{
    ssize_t size = 0;
    while (wire->out.size && (size = write(wire->port, wire->out.bytes, wire->out.size)) > 0)
        buffer_drop(&wire->out, (size_t)size);
}

int wire_turn(struct wire *wire, struct waits *waits, int milliseconds)
{
    for (struct channel *channel = wire->channels; channel; channel = channel->next)
        channel->wait = waits_add(waits, channel->fd,
                                  (short)((may_read(wire, channel) ? POLLIN : 0) |
                                          (channel->pending.size ? POLLOUT : 0)));
    const struct pollfd *port =
        waits_add(waits, wire->port, wire->out.size ? POLLIN | POLLOUT : POLLIN);
    int ready = poll(waits->all, waits->count, milliseconds);
    int result = port->revents & ~POLLOUT ? read_port(wire) : 0;
    serve_channels(wire);
    write_port(wire);
    if (result == 0 && wire->out.size > WIRE_BACKLOG_MAX)
        return -ENOBUFS;
    return result < 0 ? result : MAX(ready, 0);
}

void wire_free(struct wire *wire)
{
    while (wire->channels)
        remove_channel(wire, &wire->channels);
    buffer_free(&wire->in);
    buffer_free(&wire->out);
}
