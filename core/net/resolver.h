/* The host's name lookups, each on a thread so that a slow one holds up no other. */
#pragma once

#include "base/loop.h"
#include "net/rules.h"

enum { ADDRESSES_MAX = 16 };

struct addresses {
    struct in6_addr all[ADDRESSES_MAX];
    size_t count;
};

struct question {
    void (*answered)(struct question *question, const struct addresses *addresses);
    struct question *next;
};

struct resolver {
    struct loop *loop;
    struct watcher done; /* threads write finished lookups to `signal` */
    int signal;
    struct lookup *lookups;
};

void resolver_init(struct resolver *resolver, struct loop *loop);
/* Answers once, perhaps before it returns; with no address if the lookup failed. */
void resolver_ask(struct resolver *resolver, const char *host, struct question *question);
