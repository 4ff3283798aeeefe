/* The network's mode, its rules and its ports. */
#include <errno.h>

#include "plan/judge.h"
#include "plan/stages.h"

const char *plan_make_rule(const struct plan *plan, enum rule_action action, const char *text,
                           uint32_t flags, struct rule *rule)
{
    *rule = (struct rule){.action = action, .flags = flags};
    if (action == RULE_INTERCEPT && text_equal(text, ANY_HOST)) {
        rule->host = ANY_HOST;
        return NULL;
    }
    const char *why = rule_parse(plan->arena, text, rule);
    if (why || action == RULE_DENY)
        return why;
    if (action == RULE_INTERCEPT && !rule->port)
        rule->port = PORT_TLS, rule->needs_tls = true;

    enum reach reach = rule->literal ? address_reach(&rule->address) : REACH_PUBLIC;
    if (reach == REACH_NEVER)
        return "a link-local or multicast address is always refused";
    if (rule->literal && !rule->port)
        return "an address needs a port, as in 203.0.113.7:443";
    if (action == RULE_ALLOW && !(flags & HUTCH_PRIVATE) &&
        (reach == REACH_PRIVATE || text_equal(rule->host, "localhost")))
        return ceiling_on_option(plan->ceiling, "allow-private-host")
                   ? "that is a private address"
                   : "that is a private address; use --allow-private-host";
    return NULL;
}

int plan_add_rule(struct plan *plan, struct requester requester, enum rule_action action,
                  const char *text, uint32_t flags)
{
    const char *verdict =
        flags & HUTCH_PRIVATE && !requester.cause.user && !requester.cause.enforced
            ? ceiling_on_option(plan->ceiling, "allow-private-host")
            : NULL;
    /* A plugin may do without; a default host is still of use at a public address. */
    if (verdict && flags & HUTCH_DEFAULT)
        flags = (flags & ~HUTCH_PRIVATE) | HUTCH_OPTIONAL;
    else if (verdict && flags & HUTCH_OPTIONAL)
        return -EACCES;
    struct rule rule;
    const char *why = plan_make_rule(plan, action, text, flags, &rule);
    if (why)
        return flags & HUTCH_OPTIONAL ? -EINVAL
                                      : fail("host \"%s\" (%s): %s", text, requester.name, why);
    rule.by = requester.name;
    rule.plugin = requester.plugin;
    rule.cause = requester.cause;
    rule.chosen = requester.rank >= RANK_USER;
    for (size_t i = 0; action == RULE_INTERCEPT && i < plan->rules.count; i++) {
        const struct rule *other = &plan->rules.all[i];
        if (other->action == action && other->plugin != rule.plugin && other->port == rule.port &&
            text_equal(other->host, rule.host))
            return fail("%s and %s both intercept %s", other->by, rule.by, text);
    }
    *ARENA_PUSH(plan->arena, plan->rules.all, plan->rules.count) = rule;
    return 0;
}

static const char *describe_port(struct arena *arena, const struct port *port)
{
    return port->published ? arena_printf(arena, "to publish %u", port->inside)
                           : arena_printf(arena, "to forward the host's %u", port->host);
}

int plan_add_port(struct plan *plan, struct port port)
{
    for (size_t i = 0; i < plan->port_count; i++) {
        const struct port *other = &plan->ports[i];
        bool same_side = other->published == port.published;
        if (same_side && other->inside == port.inside && other->host == port.host)
            return 0;
        bool on_host = other->host == port.host && (port.published || !same_side);
        if (on_host || (other->inside == port.inside && (!port.published || !same_side)))
            return fail("port %u %s is wanted twice: %s (%s) and %s (%s)",
                        on_host ? port.host : port.inside, on_host ? "of the host" : "inside",
                        describe_port(plan->arena, other), other->by,
                        describe_port(plan->arena, &port), port.by);
    }
    *ARENA_PUSH(plan->arena, plan->ports, plan->port_count) = port;
    return 0;
}

static int add_rules(struct plan *plan, const struct settings *settings, const char *option,
                     enum rule_action action, uint32_t flags)
{
    EACH_VALUE (value, settings_find(settings, option))
        if (plan_add_rule(plan, requester_of_value(value), action, value->text, flags) < 0)
            return FAILED;
    return 0;
}

/* With no gateway, nothing could enforce these. */
static int check_host_network(const struct plan *plan, const struct settings *settings)
{
    for (size_t i = 0; i < plan->rules.count; i++)
        if (plan->rules.all[i].action == RULE_INTERCEPT)
            return fail("the plugin \"%s\" needs the gateway for %s; drop --network",
                        plan->rules.all[i].by, plan->rules.all[i].host);
    const struct value *denial = setting_strongest(settings_find(settings, "deny-host"));
    if (denial)
        return fail("--network has no gateway to enforce \"deny-host\": \"%s\" (%s); drop one",
                    denial->text, denial->origin);
    return 0;
}

static void drop_rules(struct plan *plan, bool all)
{
    struct rules kept = {0};
    for (size_t i = 0; i < plan->rules.count; i++)
        if (!all && !(plan->rules.all[i].flags & HUTCH_DEFAULT))
            *ARENA_PUSH(plan->arena, kept.all, kept.count) = plan->rules.all[i];
    plan->rules = kept;
}

static void close_network(struct plan *plan, const struct settings *settings)
{
    for (const char *const *name = LIST("network", "allow-host", "allow-private-host"); *name;
         name++) {
        const struct setting *setting = settings_find(settings, *name);
        if (setting_is_on(setting) && setting_strongest(setting)->layer == LAYER_TYPED)
            say("--lockdown has no network, so --%s does nothing", *name);
    }
    plan->network = NETWORK_NONE;
    plan->port_count = 0;
    drop_rules(plan, true);
}

int plan_network(struct plan *plan, const struct settings *settings)
{
    const char *range = settings_text(settings, "gateway-range");
    if (!range_parse(range, &plan->range))
        return fail("--gateway-range %s: expected an IPv4 range from /8 to /24 that is not "
                    "loopback, such as 198.18.0.0/15",
                    range);
    if (add_rules(plan, settings, "allow-host", RULE_ALLOW, 0) < 0 ||
        add_rules(plan, settings, "allow-private-host", RULE_ALLOW, HUTCH_PRIVATE) < 0 ||
        add_rules(plan, settings, "deny-host", RULE_DENY, 0) < 0)
        return FAILED;

    const struct setting *network = settings_find(settings, "network");
    if (settings_on(settings, "lockdown")) {
        close_network(plan, settings);
    } else if (setting_is_on(network)) {
        plan->network = NETWORK_HOST;
        if (check_host_network(plan, settings) < 0)
            return FAILED;
        drop_rules(plan, true);
    } else if (network->count) {
        drop_rules(plan, false);
    }
    return judge_network(plan);
}
