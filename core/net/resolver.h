/* The host's name lookups, each on a thread so that a slow one delays no other. Unlike other work,
 * none is waited for at the end. */
#pragma once

#include "base/loop.h"
#include "helpers/cursor.h"
#include "net/rules.h"

enum { ADDRESSES_MAX = 16 };

struct addresses {
    struct in6_addr all[ADDRESSES_MAX];
    size_t count;
};

struct question {
    void (*answered)(struct question *question, const struct addresses *addresses);
    struct question *next;
    struct cursor reply; /* for records, during `answered`: the server's packet, or nothing */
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
/* The same for the records of one type, which the host's name server gives. */
void resolver_ask_records(struct resolver *resolver, const char *host, uint32_t type,
                          struct question *question);
