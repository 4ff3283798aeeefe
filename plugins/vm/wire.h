/* Many byte streams over the one control port. Both ends run this. The other end is not trusted:
 * whatever it sends, a wire keeps at most CHANNELS_MAX windows and one backlog. */
#pragma once

#include <poll.h>

#include "frame.h"

enum { CHANNELS_MAX = 512, CHANNEL_WINDOW = 128 << 10, WIRE_BACKLOG_MAX = 4 << 20 };
enum { WAITS_MAX = 1024 };

/* The first three are the standard streams. Each end numbers its own connections after these. */
enum { CHANNEL_TERMINAL = 3, CHANNEL_FIRST_OF_RUNNER, CHANNEL_FIRST_OF_GUEST };
enum { CHANNEL_READS = 1, CHANNEL_WRITES = 2 };

/* What one call of poll waits for. */
struct waits {
    struct pollfd all[WAITS_MAX];
    size_t count;
};

struct channel {
    struct channel *next;
    uint32_t number;
    int fd;
    bool reads, writes; /* still */
    bool ending;        /* the other end has sent its last */
    bool paused;        /* nothing is read for now */
    bool blocks;
    size_t credit;
    struct buffer pending;
    const struct pollfd *wait;
};

/* Starts as {port, handle}. The port does not block. */
struct wire {
    int port;
    /* Gets each frame that is not about an open channel. A negative errno ends the wire. */
    int (*handle)(struct wire *wire, const struct frame *frame);
    struct buffer in, out;
    struct channel *channels;
    size_t channel_count;
};

const struct pollfd *waits_add(struct waits *waits, int fd, short events);

void wire_send(struct wire *wire, struct frame frame);
struct channel *wire_find(const struct wire *wire, uint32_t number);
/* Takes the descriptor. With -1, or with too many channels, the other end is told and NULL comes
 * back. */
struct channel *wire_attach(struct wire *wire, uint32_t number, int fd, unsigned directions);
/* Acts on bytes from the other end; -EBADMSG or -ENOBUFS if it breaks the rules. */
int wire_receive(struct wire *wire, const void *bytes, size_t size);
/* Sends what a channel has to give right now. */
void wire_collect(struct wire *wire, struct channel *channel);
/* Waits for the wire and for `waits`, and moves what can be moved. Returns how many descriptors
 * were ready, or -ECONNRESET at the port's end. */
int wire_turn(struct wire *wire, struct waits *waits, int milliseconds);
void wire_free(struct wire *wire);
