/* Sockets and loopback ports do not cross a file share. So one end listens in the server's place,
 * at a door, and the other end connects each client to the server. */
#pragma once

#include "helpers/text.h"
#include "wire.h"

/* A door leads to a loopback port, or to the Unix socket with this much added to its index. */
enum { DOOR_SOCKETS = 1 << 16, DOORS_MAX = 256 };

struct ports {
    uint16_t all[DOORS_MAX];
    size_t count;
};

struct doors {
    struct wire *wire;
    uint32_t next_channel;
    struct strings sockets; /* those that this end connects to */
    struct door {
        int fd;
        uint32_t leads_to;
        bool lasting; /* it stays when its server stops */
        const struct pollfd *wait;
    } all[DOORS_MAX];
    size_t count;
    struct ports announced; /* this end's servers, as the other end knows them */
};

/* Listens at a path, for the other end's socket of that index. Returns a negative errno. */
int doors_add_socket(struct doors *doors, const char *path, uint32_t index);
/* Listens on a loopback port, unless it is taken. */
void doors_add_port(struct doors *doors, uint16_t port, bool lasting);
/* Tells the other end which of this end's servers on loopback have started or stopped. */
void doors_announce(struct doors *doors);
/* Acts on FRAME_OPEN and FRAME_LISTEN; -EBADMSG for anything else. */
int doors_handle(struct doors *doors, const struct frame *frame);
/* wire_turn, and lets clients in. */
int doors_turn(struct doors *doors, struct waits *waits, int milliseconds);
