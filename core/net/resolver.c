#include "net/resolver.h"

#include <fcntl.h>
#include <netdb.h>
#include <resolv.h>
#include <stdio.h>
#include <string.h>

#include "base/work.h"
#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"

enum { LOOKUPS_MAX = 512, REMEMBER_MS = 10000 };

struct lookup {
    struct lookup *next;
    char host[HOST_MAX + 1];
    uint32_t type; /* of the records; 0 for addresses */
    int signal;
    struct addresses addresses; /* these two are the thread's until it signals */
    struct buffer reply;
    int64_t expires; /* 0 while the thread runs */
    struct question *waiting;
};

static void find_records(struct lookup *lookup)
{
    uint8_t query[NS_PACKETSZ], reply[NS_MAXMSG];
    int size = res_mkquery(ns_o_query, lookup->host, ns_c_in, (int)lookup->type, NULL, 0, NULL,
                           query, sizeof query);
    if (size > 0 && (size = res_send(query, size, reply, sizeof reply)) > 0)
        buffer_add(&lookup->reply, reply, (size_t)size);
}

static void find_addresses(struct lookup *lookup)
{
    struct addresses *addresses = &lookup->addresses;
    struct addrinfo *found = NULL, hints = {.ai_socktype = SOCK_STREAM};
    if (getaddrinfo(lookup->host, NULL, &hints, &found) == 0) {
        for (struct addrinfo *at = found; at && addresses->count < ADDRESSES_MAX;
             at = at->ai_next) {
            struct endpoint endpoint = {0};
            memcpy(&endpoint.any, at->ai_addr, at->ai_addrlen);
            addresses->all[addresses->count++] =
                at->ai_family == AF_INET ? address_of_ipv4(ntohl(endpoint.v4.sin_addr.s_addr))
                                         : endpoint.v6.sin6_addr;
        }
        freeaddrinfo(found);
    }
}

static void *look_up(void *argument)
{
    struct lookup *lookup = argument;
    (lookup->type ? find_records : find_addresses)(lookup);
    file_write_all(lookup->signal, (void *)&argument, sizeof argument);
    return NULL;
}

static void deliver(struct watcher *watcher, uint32_t events)
{
    (void)events;
    void *finished = NULL;
    if (read(watcher->fd, (void *)&finished, sizeof finished) != sizeof finished)
        return;
    struct lookup *lookup = finished;
    for (struct question *question; (question = lookup->waiting);) {
        lookup->waiting = question->next;
        question->reply = (struct cursor){(uint8_t *)lookup->reply.bytes, lookup->reply.size};
        question->answered(question, &lookup->addresses);
    }
    buffer_free(&lookup->reply);
    lookup->expires = now() + (lookup->addresses.count ? REMEMBER_MS : 0);
}

void resolver_init(struct resolver *resolver, struct loop *loop)
{
    *resolver = (struct resolver){loop, {-1, deliver}, -1};
}

static struct lookup *start(struct resolver *resolver, const char *host, uint32_t type)
{
    int ends[2];
    if (resolver->signal < 0) {
        if (pipe2(ends, O_CLOEXEC) < 0)
            return NULL;
        resolver->done.fd = ends[0];
        resolver->signal = ends[1];
    }
    struct lookup *lookup = must_realloc(NULL, sizeof *lookup);
    *lookup = (struct lookup){resolver->lookups, .type = type, .signal = resolver->signal};
    snprintf(lookup->host, sizeof lookup->host, "%s", host);
    pthread_t thread;
    if (loop_watch(resolver->loop, &resolver->done, EPOLLIN) < 0 ||
        thread_start(&thread, look_up, lookup) < 0) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return resolver->lookups = lookup;
}

/* Also forgets what is stale or past the limit, and counts the rest. */
static struct lookup *find(struct resolver *resolver, const char *host, uint32_t type,
                           size_t *count)
{
    int64_t time = now();
    for (struct lookup **at = &resolver->lookups, *lookup; (lookup = *at);) {
        if (lookup->expires && (lookup->expires <= time || *count >= LOOKUPS_MAX / 2)) {
            *at = lookup->next;
            free(lookup);
        } else if (lookup->type == type && strcmp(lookup->host, host) == 0) {
            return lookup;
        } else {
            at = &lookup->next;
            ++*count;
        }
    }
    return NULL;
}

void resolver_ask_records(struct resolver *resolver, const char *host, uint32_t type,
                          struct question *question)
{
    size_t count = 0;
    struct lookup *lookup = find(resolver, host, type, &count);
    if (!lookup && count < LOOKUPS_MAX)
        lookup = start(resolver, host, type);

    if (lookup && !lookup->expires) {
        question->next = lookup->waiting;
        lookup->waiting = question;
    } else {
        question->reply = (struct cursor){0};
        question->answered(question, lookup ? &lookup->addresses : &(struct addresses){0});
    }
}

void resolver_ask(struct resolver *resolver, const char *host, struct question *question)
{
    struct addresses known = {{address_of_ipv4(INADDR_LOOPBACK), IN6ADDR_LOOPBACK_INIT}, 2};
    if (!host_is_localhost(host))
        known.count = address_parse(host, &known.all[0]);
    if (known.count)
        question->answered(question, &known);
    else
        resolver_ask_records(resolver, host, 0, question);
}
