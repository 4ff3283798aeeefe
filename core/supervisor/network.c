/* Host names need no escaping in JSON, as they are normalised. */
#include "supervisor/network.h"

#include <fcntl.h>
#include <inttypes.h>

#include "helpers/cleanup.h"
#include "plan/judge.h"
#include "supervisor/summary.h"

struct plugin_relay {
    struct relay relay;
    LIST_ENTRY(plugin_relay) link;
};

static int inside_socket(void *context, int family)
{
    return jail_socket(((struct network *)context)->jail, family);
}

static void refused(void *context, const char *host, uint16_t port, const char *reason)
{
    struct network *network = context;
    const char *line = refusals_add(&network->refusals, network->plan, host, port, reason);
    if (line)
        summary_add(network->summary, "%s", line);
    events_emit(network->events, "refused", "\"host\":\"%s\",\"port\":%u,\"reason\":\"%s\"", host,
                port, reason);
}

static void emit_connection(struct network *network, const char *host, uint16_t port,
                            const uint64_t totals[static 2], const char *intercepted)
{
    events_emit(network->events, "connection",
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
    struct network *network = context;
    /* Nobody is asked what the organisation has decided. */
    if (judge_host(network->plan, host, port, 0)) {
        connections_review(&network->gateway, host);
        return;
    }
    EACH_PLUGIN (plugin, network->events->loader)
        if (plugin->active && plugin->hooks.unlisted)
            plugin_returned(plugin, "unlisted",
                            plugin->hooks.unlisted(&plugin->handle, host, port));
}

int network_open(struct network *network, int netlink, int dns)
{
    struct loader *loader = network->events->loader;
    struct gateway *gateway = &network->gateway;
    *gateway = (struct gateway){loader->loop,
                                &network->plan->rules,
                                network->plan->range,
                                {network, inside_socket, refused, ended, intercepted}};
    EACH_PLUGIN (plugin, loader)
        if (plugin->active && plugin->hooks.unlisted)
            gateway->owner.unlisted = unlisted;
    gateway_init(gateway);
    if (netlink < 0)
        return 0;
    network->names = (struct nameserver){gateway, network->plan->network == NETWORK_NONE};
    return gateway_open(gateway, netlink, !network->names.local_only) < 0
               ? FAILED
               : nameserver_open(&network->names, dns);
}

int network_open_port(struct network *network, const struct port *port)
{
    if (network->plan->network == NETWORK_NONE)
        return -ENETDOWN;
    if (network->plan->network == NETWORK_HOST && port->inside == port->host)
        return 0;
    return port->published
               ? gateway_publish(&network->gateway, port->inside, port->host, port->seconds)
               : gateway_forward(&network->gateway, port->inside, port->host);
}

int network_start(struct network *network)
{
    const struct plan *plan = network->plan;
    for (size_t i = 0; i < plan->port_count; i++) {
        const struct port *port = &plan->ports[i];
        int result = network_open_port(network, port);
        if (result < 0)
            return fail_with(-result, "%s port %u (%s)", port->published ? "publish" : "forward",
                             port->published ? port->host : port->inside, port->by);
    }
    for (size_t i = 0; i < plan->rules.count; i++)
        if (gateway_add_rule(&network->gateway, &plan->rules.all[i]) < 0)
            return FAILED;
    return 0;
}

const char *network_grant(struct network *network, const char *text, uint32_t flags, const char *by,
                          bool chosen)
{
    struct plan *plan = network->plan;
    if (plan->network != NETWORK_GATEWAY)
        return plan->network == NETWORK_HOST ? "it shares the host's network already"
                                             : "it is in --lockdown, with no network";
    struct rule rule;
    const char *why = plan_make_rule(plan, RULE_ALLOW, text, flags, &rule);
    if (why)
        return why;
    for (size_t i = 0; i < plan->rules.count; i++) {
        const struct rule *other = &plan->rules.all[i];
        if (other->action == RULE_DENY && rule_covers(other, rule.host) &&
            (!other->port || other->port == rule.port))
            return arena_printf(plan->arena, "it is denied by %s", other->by);
    }
    rule.by = by;
    rule.chosen = chosen;
    rule.cause.user = true;
    size_t added = plan->rules.count;
    if ((why = judge_rule(plan, plan->arena, &rule, &plan->rules)))
        return arena_printf(plan->arena, "that is %s", why);
    events_emit(network->events, "granted", "\"host\":\"%s\",\"by\":\"%s\"%s",
                host_and_port(plan->arena, rule.host, rule.port), by,
                flags & HUTCH_PRIVATE ? ",\"private\":true" : "");
    for (; added < plan->rules.count; added++)
        if (gateway_add_rule(&network->gateway, &plan->rules.all[added]) < 0)
            return "its port is taken inside";
    return NULL;
}

int network_verdict(struct network *network, const char *host, bool allow, const char *by)
{
    if (allow && !network_grant(network, host, HUTCH_EXACT, by, true))
        return 0;
    connections_review(&network->gateway, host);
    return allow ? -EACCES : 0;
}

static void relayed(struct relay *relay)
{
    struct plugin_relay *entry = OWNER(relay, struct plugin_relay, relay);
    LIST_REMOVE(entry, link);
    free(entry);
}

int network_relay(struct network *network, int first, int second)
{
    auto_close int a = rationed(fcntl(first, F_DUPFD_CLOEXEC, 0));
    auto_close int b = a < 0 ? a : rationed(fcntl(second, F_DUPFD_CLOEXEC, 0));
    if (b < 0 || fcntl(a, F_SETFL, O_NONBLOCK) < 0 || fcntl(b, F_SETFL, O_NONBLOCK) < 0)
        return -errno;
    struct plugin_relay *entry = must_realloc(NULL, sizeof *entry);
    entry->relay = (struct relay){network->gateway.loop, &network->gateway.spare_pipe, relayed};
    LIST_INSERT_HEAD(&network->relays, entry, link);
    relay_start(&entry->relay, take_fd(&a), take_fd(&b));
    return 0;
}
