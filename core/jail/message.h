/* What the supervisor and init tell each other. */
#pragma once

#include <errno.h>

#include "helpers/channel.h"

enum message_type {
    MESSAGE_NONE, /* the other side has ended */
    /* From init. */
    MESSAGE_NAMESPACES, /* user and mount; unless the network is the host's, netlink and UDP too */
    MESSAGE_SOCKET,     /* a mount's index, and its listener */
    MESSAGE_READY,      /* the root, the parents, and the terminal's master if there is one */
    MESSAGE_STOPPED,    /* the signal */
    MESSAGE_EXITED,     /* the status; nothing else is left inside */
    /* To init. */
    MESSAGE_DRAFT,      /* whether a plugin will map the ids; if not, the draft as orders */
    MESSAGE_ORDERS,     /* the orders, and the streams that init lacks */
    MESSAGE_HELPER,     /* its words, and its channel */
    MESSAGE_START,      /* whether the command begins in the foreground */
    MESSAGE_SIGNAL,     /* for the command's group */
    MESSAGE_FOREGROUND, /* give the command the terminal */
    /* On a channel of its own: the family, answered by an errno or a stream socket. */
    MESSAGE_MAKE_SOCKET,
};

struct message {
    enum message_type type;
    int value;
};

/* Gives a negative errno, and sets errno too. */
static inline int message_send(int channel, enum message_type type, int value, const int *fds,
                               size_t count)
{
    struct message message = {type, value};
    int result = channel_send(channel, &message, sizeof message, fds, count);
    errno = -result;
    return result;
}

static inline struct message message_receive(int channel, int *fds, size_t count)
{
    struct message message;
    ssize_t size = channel_receive(channel, &message, sizeof message, fds, count);
    return size == sizeof message ? message : (struct message){MESSAGE_NONE};
}
