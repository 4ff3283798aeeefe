/* Where a server of the host listens, and how the sandbox gets there. */
#pragma once

#include "helpers/sdk.h"

struct endpoint {
    const char *host; /* a name or an address, without brackets */
    uint16_t port;    /* 0 if none was given */
};

/* Reads HOST, HOST:PORT, [ADDRESS], [ADDRESS]:PORT or a bare IPv6 address. A host that passes is
 * safe as a program's argument: it has only letters, digits and "._:-", and no "-" in front. */
bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *endpoint);
/* HOST:PORT or [ADDRESS]:PORT. */
char *endpoint_text(struct arena *arena, struct endpoint endpoint);
/* Lets the sandbox reach this one port of this one host, be it private or the host's loopback.
 * `flags` are added to those of allow_host. */
int32_t hutch_reach(hutch *h, struct endpoint endpoint, uint32_t flags);

/* The first of the paths that is a Unix socket to which the user may connect, or NULL. */
const char *socket_find(const char *const *paths);
/* `name` in the sandbox's runtime folder, wherever the host has its own. */
char *hutch_runtime_target(hutch *h, const char *name);
