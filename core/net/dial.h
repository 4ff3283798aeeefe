/* Connects to the first of some addresses that answers. */
#pragma once

#include "net/resolver.h"

struct dial {
    struct loop *loop;
    int (*make_socket)(void *context, int family);
    void *context;
    /* Called once, with a non-blocking socket or a negative errno. */
    void (*done)(struct dial *dial, int socket);
    struct addresses addresses;
    uint16_t port;

    struct attempt {
        struct watcher watcher;
        struct dial *dial;
    } attempts[ADDRESSES_MAX];
    size_t started, pending;
    int error;
    struct timer timer;
};

/* The members above `attempts` are the caller's to set. */
void dial_start(struct dial *dial);
