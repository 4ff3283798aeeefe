/* Joins the gateway to init, the plugins and the record of refusals. Host names need no escaping
 * in JSON, as they are normalised. */
#include <inttypes.h>

#include "helpers/cleanup.h"
#include "loader/plugins.h"
#include "supervisor/supervisor.h"

static int inside_socket(void *context, int family)
{
    return jail_socket(&((struct supervisor *)context)->jail, family);
}

static void refused(void *context, const char *host, uint16_t port, const char *reason)
{
    struct supervisor *supervisor = context;
    refusals_add(&supervisor->refusals, &supervisor->launch->arena, host, port, reason);
    events_emit(supervisor, "refused", "\"host\":\"%s\",\"port\":%u,\"reason\":\"%s\"", host, port,
                reason);
}

static void emit_connection(struct supervisor *supervisor, const char *host, uint16_t port,
                            const uint64_t totals[static 2], const char *intercepted)
{
    events_emit(supervisor, "connection",
                "\"host\":\"%s\",\"port\":%u,\"sent\":%" PRIu64 ",\"received\":%" PRIu64
                ",\"intercepted\":%s",
                host, port, totals[0], totals[1], intercepted);
}

static void ended(void *context, const char *host, uint16_t port, uint64_t sent, uint64_t received)
{
    emit_connection(context, host, port, (uint64_t[]){sent, received}, "false");
}

static void intercepted(void *context, struct plugin *plugin, const char *host, uint16_t port,
                        int client, int upstream)
{
    auto_arena struct arena scratch = {0};
    emit_connection(context, host, port, (uint64_t[]){0, 0}, "true");
    plugin_returned(plugin, "connection",
                    plugin->hooks.connection(&plugin->handle, host_and_port(&scratch, host, port),
                                             client, upstream));
}

static void unlisted(void *context, const char *host, uint16_t port)
{
    struct supervisor *supervisor = context;
    EACH_PLUGIN (plugin, supervisor->launch)
        if (plugin->active && plugin->hooks.unlisted)
            plugin_returned(plugin, "unlisted",
                            plugin->hooks.unlisted(&plugin->handle, host, port));
}

int network_open(struct supervisor *supervisor, int netlink, int dns)
{
    struct launch *launch = supervisor->launch;
    struct gateway *gateway = &supervisor->gateway;
    *gateway = (struct gateway){&supervisor->loop,
                                &launch->plan.rules,
                                launch->plan.range,
                                {supervisor, inside_socket, refused, ended, intercepted}};
    EACH_PLUGIN (plugin, launch)
        if (plugin->active && plugin->hooks.unlisted)
            gateway->owner.unlisted = unlisted;
    gateway_init(gateway);
    if (launch->plan.network == NETWORK_NONE)
        close_fd(&dns);
    return netlink < 0 ? 0 : gateway_open(gateway, netlink, dns);
}

int network_open_port(struct supervisor *supervisor, const struct port *port)
{
    enum network network = supervisor->launch->plan.network;
    if (network == NETWORK_NONE)
        return -ENETDOWN;
    if (network == NETWORK_HOST && port->inside == port->host)
        return 0;
    return port->published
               ? gateway_publish(&supervisor->gateway, port->inside, port->host, port->seconds)
               : gateway_forward(&supervisor->gateway, port->inside, port->host);
}

int network_start(struct supervisor *supervisor)
{
    const struct plan *plan = &supervisor->launch->plan;
    for (size_t i = 0; i < plan->port_count; i++) {
        const struct port *port = &plan->ports[i];
        int result = network_open_port(supervisor, port);
        if (result < 0)
            return fail_with(-result, "%s port %u (%s)", port->published ? "publish" : "forward",
                             port->published ? port->host : port->inside, port->by);
    }
    for (size_t i = 0; i < plan->rules.count; i++)
        if (gateway_add_rule(&supervisor->gateway, &plan->rules.all[i]) < 0)
            return FAILED;
    return 0;
}

const char *network_grant(struct supervisor *supervisor, const char *text, uint32_t flags,
                          const char *by)
{
    struct plan *plan = &supervisor->launch->plan;
    if (plan->network != NETWORK_GATEWAY)
        return plan->network == NETWORK_HOST ? "it shares the host's network already"
                                             : "it is in --lockdown, with no network";
    struct rule rule;
    const char *why = plan_make_rule(plan, RULE_ALLOW, text, flags, &rule);
    if (why)
        return why;
    if ((why = ceiling_on_option(plan->ceiling, "allow-host")))
        return arena_printf(plan->arena, "allowing a host is %s", why);
    for (size_t i = 0; i < plan->rules.count; i++) {
        const struct rule *other = &plan->rules.all[i];
        if (other->action == RULE_DENY && rule_covers(other, rule.host) &&
            (!other->port || other->port == rule.port))
            return arena_printf(plan->arena, "it is denied by %s", other->by);
    }
    rule.by = by;
    *ARENA_PUSH(plan->arena, plan->rules.all, plan->rules.count) = rule;
    events_emit(supervisor, "granted", "\"host\":\"%s\",\"by\":\"%s\"",
                host_and_port(plan->arena, rule.host, rule.port), by);
    return gateway_add_rule(&supervisor->gateway, &rule) < 0 ? "its port is taken inside" : NULL;
}

int network_verdict(struct supervisor *supervisor, const char *host, bool allow, const char *by)
{
    if (allow && !network_grant(supervisor, host, HUTCH_EXACT, by))
        return 0;
    connections_review(&supervisor->gateway, host);
    return allow ? -EACCES : 0;
}
