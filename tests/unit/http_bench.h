/* An exchange of the secret plugin with no sockets and no supervisor. */
#pragma once

#include <stdlib.h>

#include "exchange.h"

enum { BENCH_CREDENTIALS_MAX = 4 };

/* Starts as {0}. */
struct bench {
    struct arena arena;
    struct sites sites;
    struct site site;
    const char *values[BENCH_CREDENTIALS_MAX];
    struct keeper keeper;
    struct exchange exchange;
    struct legs legs;
    struct notice last;
    size_t refusals, questions;
};

static inline void bench_hear(struct keeper *keeper, const struct notice *notice)
{
    struct bench *bench = OWNER_OF(keeper, struct bench, keeper);
    bench->last = *notice;
    bench->refusals += notice->kind >= NOTICE_RULE;
}

static inline const struct json *bench_values(struct keeper *keeper, struct arena *arena,
                                              size_t credential)
{
    struct json *values = dotted_object(arena);
    dotted_set(arena, values, "value", OWNER_OF(keeper, struct bench, keeper)->values[credential]);
    dotted_set(arena, values, "key-id", "REALID");
    dotted_set(arena, values, "serial", "1");
    return values;
}

static inline const struct json *bench_ask(struct keeper *keeper, struct arena *arena,
                                           const struct notice *notice, const char *text)
{
    OWNER_OF(keeper, struct bench, keeper)->questions++;
    return dotted_parse(arena, notice->kind == NOTICE_REFRESH ? "{\"refresh\":\"real-refresh\"}"
                               : *text                        ? "{\"reply\":{}}"
                                                              : "{}");
}

static inline void bench_add(struct bench *bench, const char *description, const char *value)
{
    bench->values[bench->sites.count] = value;
    if (sites_add_credential(&bench->arena, &bench->sites,
                             dotted_parse(&bench->arena, description)))
        abort();
}

static inline void bench_open(struct bench *bench, const char *settings, const char *host,
                              bool client_speaks_2, bool server_speaks_2)
{
    struct origin origin;
    if (sites_add_rules(&bench->arena, &bench->sites, dotted_parse(&bench->arena, settings)) ||
        !origin_parse(&bench->arena, host, false, &origin))
        abort();
    bench->site = site_at(&bench->arena, &bench->sites, &origin);
    bench->keeper = (struct keeper){bench_hear, bench_values, bench_ask};
    bench->exchange = (struct exchange){&bench->site, &bench->keeper};
    bench->legs = exchange_start(&bench->exchange, client_speaks_2, server_speaks_2);
}

/* Returns how many bytes the leg took. */
static inline size_t bench_give(struct bench *bench, struct leg *leg, const char *bytes,
                                size_t size)
{
    size_t taken = leg->read(leg, bytes, size);
    exchange_settle(&bench->exchange, &bench->legs);
    return taken;
}

static inline void bench_free(struct bench *bench)
{
    exchange_free(&bench->exchange, &bench->legs);
    arena_free(&bench->arena);
}
