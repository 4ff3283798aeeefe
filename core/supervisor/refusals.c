#include "supervisor/refusals.h"

#include <inttypes.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "plan/judge.h"

enum { DISTINCT_MAX = 200, SHOWN_MAX = 20 };

struct refusal {
    const char *host, *reason;
    uint16_t port;
    uint64_t count;
};

/* What follows the host. An option is followed by the rule to give. */
static const struct explanation {
    const char *reason, *verb, *advice, *option;
} explanations[] = {
    {"unlisted", "blocked", "; allow it with", "--allow-host"},
    {"denied", "blocked", "; a deny-host rule names it"},
    {"private", "blocked", "; its address is private, so allow it with", "--allow-private-host"},
    {"link-local", "blocked", "; a link-local address is never allowed"},
    {"sni", "blocked", "; the client did not name it in TLS, so allow any bytes with",
     "--allow-host"},
    {"limit", "dropped", "; the gateway ran out of connections or descriptors"},
    {"port", "could not serve", "; a server inside has that port on 0.0.0.0, not on 127.0.0.1"},
    {"proxy", "could not reach",
     "; check that HTTPS_PROXY and HTTP_PROXY name an http:// proxy that takes CONNECT"},
    {"unreachable", "could not reach", " from the host"},
};

static const struct explanation *explain(const struct refusal *refusal)
{
    size_t at = 0;
    while (at + 1 < COUNT(explanations) && !text_equal(explanations[at].reason, refusal->reason))
        at++;
    return &explanations[at];
}

/* While it runs, the advice is a command for this run wherever there is one. */
static const char *advise(struct arena *arena, const struct plan *plan,
                          const struct refusal *refusal, bool running)
{
    const char *advice = explain(refusal)->advice, *option = explain(refusal)->option;
    if (!option)
        return advice;
    bool private = text_equal(refusal->reason, "private");
    const char *verdict =
        judge_host(plan, refusal->host, refusal->port, private ? HUTCH_PRIVATE : 0);
    if (verdict)
        return arena_printf(arena, "; allowing it is %s", verdict);
    bool usual = (refusal->port == PORT_TLS || refusal->port == PORT_HTTP) &&
                 !text_equal(refusal->reason, "sni");
    if (running)
        option = arena_printf(arena, "hutch allow --run %s%s", plan->places->run,
                              private ? " --allow-private-host" : "");
    return arena_printf(arena, "%s %s %s", advice, option,
                        host_and_port(arena, refusal->host, usual ? 0 : refusal->port));
}

static bool is_optional(const struct refusal *refusal, const struct plan *plan)
{
    for (const char *const *host = plan_topic(plan, "optional-hosts"); *host; host++)
        if (rule_covers(&(struct rule){.host = *host}, refusal->host))
            return text_equal(refusal->reason, "unlisted");
    return false;
}

const char *refusals_add(struct refusals *refusals, const struct plan *plan, const char *host,
                         uint16_t port, const char *reason)
{
    struct arena *arena = plan->arena;
    auto_buffer struct buffer key = {0};
    buffer_printf(&key, "%s %u %s", host, port, reason);
    struct refusal *refusal = table_get(&refusals->by_key, key.bytes);
    if (refusal || refusals->count == DISTINCT_MAX) {
        ++*(refusal ? &refusal->count : &refusals->uncounted);
        return NULL;
    }
    refusal = arena_alloc(arena, sizeof *refusal);
    *refusal = (struct refusal){arena_strdup(arena, host), reason, port, 1};
    *ARENA_PUSH(arena, refusals->all, refusals->count) = refusal;
    table_put(arena, &refusals->by_key, arena_strdup(arena, key.bytes), refusal);
    return is_optional(refusal, plan)
               ? NULL
               : arena_printf(arena, "%s %s%s", explain(refusal)->verb,
                              host_and_port(arena, host, port), advise(arena, plan, refusal, true));
}

static void report_one(const struct plan *plan, const struct refusal *refusal)
{
    auto_arena struct arena scratch = {0};
    say("%s %s (%s)%s", explain(refusal)->verb,
        host_and_port(&scratch, refusal->host, refusal->port),
        refusal->count == 1 ? "once" : arena_printf(&scratch, "%" PRIu64 " times", refusal->count),
        advise(&scratch, plan, refusal, false));
}

void refusals_report(const struct refusals *refusals, const struct plan *plan)
{
    uint64_t others = refusals->uncounted;
    for (size_t i = 0, shown = 0; i < refusals->count; i++) {
        if (is_optional(refusals->all[i], plan))
            continue;
        if (shown++ < SHOWN_MAX)
            report_one(plan, refusals->all[i]);
        else
            others += refusals->all[i]->count;
    }
    if (others)
        say("blocked %" PRIu64 " more", others);
}

void refusals_write_json(struct buffer *out, const struct refusals *refusals)
{
    for (struct refusal *const *at = refusals->all; at && *at; at++)
        add_object(out, "\"host\":\"%s\",\"port\":%u,\"reason\":\"%s\",\"count\":%" PRIu64,
                   (*at)->host, (*at)->port, (*at)->reason, (*at)->count);
}
