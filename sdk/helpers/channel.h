/* Messages that carry descriptors, over a SOCK_SEQPACKET socket. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum { CHANNEL_FDS_MAX = 4 };

/* Sends one message of at least one byte. Returns 0 or a negative errno; never raises SIGPIPE. */
int channel_send(int channel, const void *bytes, size_t size, const int *fds, size_t fd_count);

/* Receives one message and returns its size, 0 at the end, or a negative errno (-EMSGSIZE if bytes
 * or descriptors did not fit). Unused places in `fds` are set to -1. */
ssize_t channel_receive(int channel, void *bytes, size_t size, int *fds, size_t fd_count);
