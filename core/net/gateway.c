/* Names, their addresses inside, and the sockets that listen there. */
#include "net/gateway.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/report.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"

/* With no IPv6 address but ::1, getaddrinfo would hide IPv6 from some programs. */
#define INSIDE_ULA "fd68:7574:6368::1"

static void accept_clients(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct listener *listener = OWNER(watcher, struct listener, watcher);
    struct gateway *gateway = listener->gateway;
    if (gateway->spare_fd < 0)
        gateway->spare_fd = open("/", O_PATH | O_CLOEXEC);
    int client = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0 && errno != EMFILE && errno != ENFILE)
        return;
    if (client < 0) {
        /* A client that stayed in the queue would keep the loop spinning. */
        close_fd(&gateway->spare_fd);
        client = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);
        socket_reset(&client);
        gateway->spare_fd = open("/", O_PATH | O_CLOEXEC);
    }
    if (rationed(client) >= 0)
        connection_start(listener, client);
    else
        gateway->owner.refused(gateway->owner.context, listener->host, listener->port, "limit");
}

static void expire(struct timer *timer)
{
    struct listener *listener = OWNER(timer, struct listener, expiry);
    loop_close(listener->gateway->loop, &listener->watcher);
}

/* `model` has the gateway and the route. Returns a negative errno. */
static int add_listener(struct listener **list, struct listener model,
                        const struct in6_addr *address, uint16_t port)
{
    struct gateway *gateway = model.gateway;
    struct endpoint at = endpoint_of(address, port);
    auto_close int fd =
        model.route == ROUTE_PUBLISH
            ? socket(at.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)
            : gateway->owner.inside_socket(gateway->owner.context, at.any.sa_family);
    fd = rationed(fd);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, &at.any, at.size) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    struct listener *listener = must_realloc(NULL, sizeof model);
    *listener = model;
    listener->watcher = (struct watcher){take_fd(&fd), accept_clients};
    listener->own_port = port;
    listener->expiry.expired = expire;
    listener->next = *list;
    *list = listener;
    return loop_watch(gateway->loop, &listener->watcher, EPOLLIN);
}

static bool is_listening(const struct listener *list, enum route route, const char *host,
                         uint16_t port)
{
    for (; list; list = list->next)
        if (list->watcher.fd >= 0 && list->route == route && list->port == port &&
            text_equal(list->host, host))
            return true;
    return false;
}

static void listen_for_name(struct gateway *gateway, struct name *name, uint16_t port)
{
    struct in6_addr address = address_of_ipv4(name->address);
    struct listener model = {.gateway = gateway, .host = name->host, .port = port};
    if (!is_listening(name->listeners, ROUTE_RULES, name->host, port) &&
        add_listener(&name->listeners, model, &address, port) < 0)
        gateway->owner.refused(gateway->owner.context, name->host, port,
                               errno == EADDRINUSE ? "port" : "limit");
}

static void listen_as_ruled(struct gateway *gateway, struct name *name)
{
    bool usual = gateway->owner.unlisted;
    for (size_t i = 0; i < gateway->rules->count; i++) {
        const struct rule *rule = &gateway->rules->all[i];
        if (rule->action == RULE_DENY || !rule_covers(rule, name->host))
            continue;
        usual |= !rule->port;
        if (rule->port)
            listen_for_name(gateway, name, rule->port);
    }
    if (usual) {
        listen_for_name(gateway, name, PORT_TLS);
        listen_for_name(gateway, name, PORT_HTTP);
    }
}

static bool is_taken(const struct gateway *gateway, uint32_t address)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr full = address_of_ipv4(address);
    for (size_t i = 0; i < gateway->name_count; i++)
        if (gateway->names[i]->address == address)
            return true;
    return rules_decide(gateway->rules, address_text(&full, text), 0).allowed;
}

/* Addresses go round the whole range, so a client that remembers a forgotten one is refused. */
static uint32_t fresh_address(struct gateway *gateway, uint32_t usable)
{
    uint32_t address = 0;
    for (uint32_t tries = 0; tries < usable && (!address || is_taken(gateway, address)); tries++)
        address = gateway->range.first + 2 + gateway->next_address++ % usable;
    return address;
}

static struct name *name_for(struct gateway *gateway, const char *host)
{
    uint64_t hash = text_hash(host);
    struct name *name = NULL;
    for (size_t i = 0; i < gateway->name_count; i++) {
        struct name *known = gateway->names[i];
        if (known->hash == hash && text_equal(known->host, host))
            return known;
        name = !name || known->used < name->used ? known : name;
    }
    uint32_t usable = (UINT32_MAX >> gateway->range.prefix) - 2;
    if (!name || gateway->name_count < MIN(NAMES_MAX, usable / 2)) {
        gateway->names =
            must_realloc((void *)gateway->names, (gateway->name_count + 1) * sizeof(void *));
        name = gateway->names[gateway->name_count++] = must_realloc(NULL, sizeof *name);
        *name = (struct name){0};
    }
    for (struct listener *listener; (listener = name->listeners); free(listener)) {
        name->listeners = listener->next;
        loop_close(gateway->loop, &listener->watcher);
    }
    *name = (struct name){.address = fresh_address(gateway, usable), .hash = hash};
    snprintf(name->host, sizeof name->host, "%.*s", HOST_MAX, host);
    return name;
}

struct in6_addr gateway_address(struct gateway *gateway, const char *host)
{
    struct name *name = name_for(gateway, host);
    name->used = ++gateway->clock;
    listen_as_ruled(gateway, name);
    return address_of_ipv4(name->address);
}

void gateway_init(struct gateway *gateway)
{
    gateway->netlink = gateway->spare_fd = -1;
    gateway->spare_pipe = NO_PIPE;
    resolver_init(&gateway->resolver, gateway->loop);
}

int gateway_open(struct gateway *gateway, int netlink, bool has_names)
{
    gateway->netlink = netlink;
    int result = loopback_up(netlink);
    if (result < 0 || !has_names)
        return result < 0 ? fail_with(-result, "bring up the sandbox's loopback") : 0;

    /* On loopback, an address makes its whole subnet local. */
    struct in6_addr address = address_of_ipv4(gateway->range.first + 1);
    result = loopback_add(netlink, &address, gateway->range.prefix);
    if (result < 0)
        return fail_with(-result, "give the gateway its range");
    address_parse(INSIDE_ULA, &address);
    loopback_add(netlink, &address, 128); /* IPv6 may be off */
    return 0;
}

static int listen_on_loopback(struct listener model, uint16_t port)
{
    struct in6_addr four = address_of_ipv4(INADDR_LOOPBACK);
    int result = add_listener(&model.gateway->fixed, model, &four, port);
    if (result == 0)
        add_listener(&model.gateway->fixed, model, &in6addr_loopback, port); /* IPv6 may be off */
    return result;
}

static int listen_for_address(struct gateway *gateway, const struct rule *rule, uint16_t port)
{
    if (is_listening(gateway->fixed, ROUTE_RULES, rule->host, port))
        return 0;
    struct listener model = {.gateway = gateway, .host = rule->host, .port = port};
    bool local = !rule->literal || address_is_loopback(&rule->address);
    int result = local ? 0
                       : loopback_add(gateway->netlink, &rule->address,
                                      IN6_IS_ADDR_V4MAPPED(&rule->address) ? 32 : 128);
    if (result == 0)
        result = rule->literal ? add_listener(&gateway->fixed, model, &rule->address, port)
                               : listen_on_loopback(model, port);
    /* Another rule or a forward already leads from this port to the host's. */
    if (result == 0 || (local && result == -EADDRINUSE))
        return 0;
    return fail_with(-result, "listen for %s, port %u, inside", rule->host, port);
}

int gateway_add_rule(struct gateway *gateway, const struct rule *rule)
{
    int result = 0;
    if (rule->action != RULE_DENY && (rule->literal || text_equal(rule->host, "localhost")))
        result = rule->port ? listen_for_address(gateway, rule, rule->port)
                            : listen_for_address(gateway, rule, PORT_TLS) |
                                  listen_for_address(gateway, rule, PORT_HTTP);
    for (size_t i = 0; i < gateway->name_count; i++)
        if (rule_covers(rule, gateway->names[i]->host))
            listen_as_ruled(gateway, gateway->names[i]);
    connections_review(gateway, NULL);
    return result;
}

int gateway_forward(struct gateway *gateway, uint16_t inside, uint16_t host)
{
    struct listener model = {.gateway = gateway, ROUTE_FORWARD, "localhost", host};
    return listen_on_loopback(model, inside);
}

/* Returns whether these two ports are joined already. */
static bool renew(struct listener *at, uint16_t inside, uint16_t host, uint32_t seconds)
{
    bool found = false;
    for (int64_t wait = 1000 * (int64_t)seconds; at; at = at->next) {
        if (at->route != ROUTE_PUBLISH || at->port != inside || at->own_port != host ||
            at->watcher.fd < 0)
            continue;
        found = true;
        if (!seconds)
            loop_cancel(at->gateway->loop, &at->expiry);
        else if (at->expiry.deadline && now() + wait > at->expiry.deadline)
            loop_after(at->gateway->loop, &at->expiry, wait);
    }
    return found;
}

int gateway_publish(struct gateway *gateway, uint16_t inside, uint16_t host, uint32_t seconds)
{
    struct listener *earlier = gateway->fixed;
    struct listener model = {.gateway = gateway, ROUTE_PUBLISH, "localhost", inside};
    if (renew(earlier, inside, host, seconds))
        return 0;
    int result = listen_on_loopback(model, host);
    for (struct listener *added = gateway->fixed; seconds && added != earlier; added = added->next)
        loop_after(gateway->loop, &added->expiry, 1000 * (int64_t)seconds);
    return result;
}
