#include "supervisor/refusals.h"

#include <inttypes.h>

#include "base/report.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "plan/judge.h"

enum { DISTINCT_MAX = 200, SHOWN_MAX = 20 };

struct refusal {
    const char *host, *reason;
    uint16_t port;
    uint64_t count;
};

/* What follows the host. Advice that ends in a space is followed by the rule to give. */
static const struct {
    const char *reason, *verb, *advice;
} explanations[] = {
    {"unlisted", "blocked", "; allow it with --allow-host "},
    {"denied", "blocked", "; a deny-host rule names it"},
    {"private", "blocked", "; its address is private, so allow it with --allow-private-host "},
    {"link-local", "blocked", "; a link-local address is never allowed"},
    {"sni", "blocked",
     "; the client did not name it in TLS, so allow any bytes with --allow-host "},
    {"limit", "dropped", "; the gateway ran out of connections or descriptors"},
    {"port", "could not serve", "; a server inside has that port on 0.0.0.0, not on 127.0.0.1"},
    {"proxy", "could not reach",
     "; check that HTTPS_PROXY and HTTP_PROXY name an http:// proxy "
     "that takes CONNECT"},
    {"unreachable", "could not reach", " from the host"},
};

void refusals_add(struct refusals *refusals, struct arena *arena, const char *host, uint16_t port,
                  const char *reason)
{
    auto_buffer struct buffer key = {0};
    buffer_printf(&key, "%s %u %s", host, port, reason);
    struct refusal *refusal = table_get(&refusals->by_key, key.bytes);
    if (!refusal && refusals->count < DISTINCT_MAX) {
        refusal = arena_alloc(arena, sizeof *refusal);
        *refusal = (struct refusal){arena_strdup(arena, host), reason, port};
        *ARENA_PUSH(arena, refusals->all, refusals->count) = refusal;
        table_put(arena, &refusals->by_key, arena_strdup(arena, key.bytes), refusal);
    }
    ++*(refusal ? &refusal->count : &refusals->uncounted);
}

/* The organisation's, on the rule that would lift a refusal. */
static const char *verdict_on(const struct plan *plan, const char *host, uint16_t port,
                              const char *reason)
{
    if (!list_has(LIST("unlisted", "private", "sni"), reason))
        return NULL;
    return judge_host(plan, host, port, text_equal(reason, "private") ? HUTCH_PRIVATE : 0);
}

const char *refusal_describe(const struct plan *plan, const char *host, uint16_t port,
                             const char *reason)
{
    struct arena *arena = plan->arena;
    const char *verdict = verdict_on(plan, host, port, reason), *advice = "";
    const char *rule = host_and_port(arena, host, port == PORT_TLS || port == PORT_HTTP ? 0 : port);
    if (verdict)
        advice = arena_printf(arena, ": allowing it is %s", verdict);
    else if (text_equal(reason, "unlisted"))
        advice = arena_printf(arena, ": hutch allow --run %s %s", plan->places->run, rule);
    return arena_printf(arena, "refused %s (%s)%s", rule, reason, advice);
}

static void report_one(const struct plan *plan, const struct refusal *refusal)
{
    auto_arena struct arena scratch = {0};
    size_t at = 0;
    while (at + 1 < COUNT(explanations) && !text_equal(explanations[at].reason, refusal->reason))
        at++;
    const char *verdict = verdict_on(plan, refusal->host, refusal->port, refusal->reason);
    const char *advice =
        verdict ? arena_printf(&scratch, "; allowing it is %s", verdict) : explanations[at].advice;
    bool usual = (refusal->port == PORT_TLS || refusal->port == PORT_HTTP) &&
                 !text_equal(refusal->reason, "sni");
    say("%s %s (%s)%s%s", explanations[at].verb,
        host_and_port(&scratch, refusal->host, refusal->port),
        refusal->count == 1 ? "once" : arena_printf(&scratch, "%" PRIu64 " times", refusal->count),
        advice,
        text_ends(advice, " ") ? host_and_port(&scratch, refusal->host, usual ? 0 : refusal->port)
                               : "");
}

static bool is_optional(const struct refusal *refusal, const char *const *hosts)
{
    for (; *hosts && text_equal(refusal->reason, "unlisted"); hosts++)
        if (rule_covers(&(struct rule){.host = *hosts}, refusal->host))
            return true;
    return false;
}

void refusals_report(const struct refusals *refusals, const struct plan *plan)
{
    const char *const *optional = plan_topic(plan, "optional-hosts");
    uint64_t others = refusals->uncounted;
    for (size_t i = 0, shown = 0; i < refusals->count; i++) {
        if (is_optional(refusals->all[i], optional))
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
    buffer_add_text(out, "[");
    for (size_t i = 0; i < refusals->count; i++) {
        const struct refusal *refusal = refusals->all[i];
        buffer_printf(out,
                      "%s{\"host\":\"%s\",\"port\":%u,\"reason\":\"%s\",\"count\":%" PRIu64 "}",
                      i ? "," : "", refusal->host, refusal->port, refusal->reason, refusal->count);
    }
    buffer_add_text(out, "]");
}
