/* One intercepted connection: the handshakes on both sides, and the exchange between them. */
#pragma once

#include "stream.h"
#include "tls.h"

/* For tls_start. */
protocol_chooser connection_choose_protocol;

/* Runs until the connection to "HOST:PORT" ends. The sockets do not block, and stay the caller's.
 */
void connection_run(struct tls *tls, const struct sites *sites, struct keeper *keeper,
                    const char *name, const int fds[static 2]);
