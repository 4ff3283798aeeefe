#include "net/nameserver.h"

#include <resolv.h>
#include <stdio.h>
#include <string.h>

#include "base/report.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "net/dns.h"

enum { QUERIES_MAX = 1024, CLIENT_MS = 10000, LENGTH_SIZE = 2 };

struct query {
    struct nameserver *server;
    struct watcher client; /* over TCP; else its descriptor is -1 */
    struct timer timer;
    struct endpoint from;
    uint8_t packet[DNS_PACKET_MAX];
    struct dns_question asked;
    struct question lookup;
    size_t searched;         /* how many of the host's search domains were tried */
    char full[HOST_MAX + 1]; /* the name in the last of them */
};

static void release(struct query *query)
{
    loop_close(query->server->gateway->loop, &query->client);
    loop_cancel(query->server->gateway->loop, &query->timer);
    query->server->query_count--;
    free(query);
}

static void listen_on_tcp(struct nameserver *server);

static void reply(struct query *query, struct dns_records records)
{
    bool stream = query->client.fd >= 0;
    auto_buffer struct buffer answer = {0};
    if (!dns_answer(&answer, query->packet, &query->asked, records,
                    stream ? UINT16_MAX : DNS_PACKET_MAX))
        listen_on_tcp(query->server);
    uint16_t length = htons((uint16_t)answer.size);
    struct iovec parts[] = {{&length, sizeof length}, {answer.bytes, answer.size}};
    if (stream)
        sendmsg(query->client.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
                MSG_NOSIGNAL);
    else
        sendto(query->server->udp.fd, answer.bytes, answer.size, 0, &query->from.any,
               query->from.size);
    release(query);
}

/* The name exists. It has this address if that is of the type asked for. */
static void reply_with(struct query *query, struct in6_addr address)
{
    uint8_t record[DNS_RECORD_MAX];
    reply(query, dns_address_record(record, query->asked.type, &address));
}

static void lead_to_gateway(struct query *query, const char *host)
{
    reply_with(query, query->asked.type == ns_t_a ? gateway_address(query->server->gateway, host)
                                                  : in6addr_any);
}

static void answer_unlisted(struct query *query, bool denied)
{
    const struct gateway_owner *owner = &query->server->gateway->owner;
    if (!denied && owner->unlisted && !query->server->local_only) {
        lead_to_gateway(query, query->asked.name);
        return;
    }
    if (query->asked.type == ns_t_a && !query->server->local_only)
        owner->refused(owner->context, query->asked.name, 0, denied ? "denied" : "unlisted");
    reply(query, (struct dns_records){ns_r_nxdomain});
}

/* Moves on to the next of the host's search domains in which a short name is allowed. */
static bool next_full_name(struct query *query)
{
    struct __res_state host = {0};
    if (res_ninit(&host) < 0)
        return false;
    unsigned dots = 0;
    for (const char *at = query->asked.name; *at; at++)
        dots += *at == '.';
    bool found = false;
    while (!found && dots < host.ndots && query->searched < MAXDNSRCH &&
           host.dnsrch[query->searched])
        found = snprintf(query->full, sizeof query->full, "%s.%s", query->asked.name,
                         host.dnsrch[query->searched++]) <= HOST_MAX &&
                host_normalise(query->full) &&
                rules_decide(query->server->gateway->rules, query->full, 0).allowed;
    res_nclose(&host);
    return found;
}

/* The sandbox's own resolver cannot search: to it, every allowed name exists. */
static void search(struct question *lookup, const struct addresses *found)
{
    struct query *query = OWNER(lookup, struct query, lookup);
    lookup->answered = search;
    if (found->count)
        lead_to_gateway(query, query->full);
    else if (next_full_name(query))
        resolver_ask(&query->server->gateway->resolver, query->full, lookup);
    else
        answer_unlisted(query, false);
}

static void pass_on(struct question *lookup, const struct addresses *none)
{
    (void)none;
    struct query *query = OWNER(lookup, struct query, lookup);
    reply(query, dns_records_of(lookup->reply, &query->asked));
}

/* Whether a rule asks for the host's loopback under this name. One for "localhost" itself listens
 * on the sandbox's. */
static bool is_meant_for_host(const struct rules *rules, const char *name)
{
    for (const struct rule *rule = rules->all; rule && rule < rules->all + rules->count; rule++)
        if (rule->action != RULE_DENY && rule_covers(rule, name) &&
            !text_equal(rule->host, "localhost") &&
            (rule->flags & HUTCH_PRIVATE || text_equal(rule->host, name)))
            return true;
    return false;
}

static void respond(struct query *query, size_t size)
{
    if (!dns_parse((struct cursor){query->packet, size}, &query->asked)) {
        release(query);
        return;
    }
    struct gateway *gateway = query->server->gateway;
    const char *name = query->asked.name;
    uint32_t type = query->asked.type;
    struct decision decision = rules_decide(gateway->rules, name, 0);
    const struct alias *alias = aliases_find(&query->server->aliases, name);
    if (!*name) {
        reply(query, (struct dns_records){ns_r_nxdomain});
    } else if (alias && !is_meant_for_host(gateway->rules, name)) {
        reply_with(query, type == ns_t_a ? alias->four : alias->six);
    } else if (decision.allowed && dns_is_passed_on(type)) {
        query->lookup.answered = pass_on;
        resolver_ask_records(&gateway->resolver, name, type, &query->lookup);
    } else if (decision.allowed) {
        lead_to_gateway(query, name);
    } else if (!decision.denied && (type == ns_t_a || type == ns_t_aaaa)) {
        search(&query->lookup, &(struct addresses){0});
    } else {
        answer_unlisted(query, decision.denied);
    }
}

static void give_up(struct timer *timer)
{
    release(OWNER(timer, struct query, timer));
}

/* A question is only peeked at until it is whole. A connection serves one. */
static void client_spoke(struct watcher *watcher, uint32_t events)
{
    struct query *query = OWNER(watcher, struct query, client);
    uint8_t bytes[LENGTH_SIZE + DNS_PACKET_MAX];
    ssize_t size = recv(watcher->fd, bytes, sizeof bytes, MSG_PEEK);
    struct cursor in = {bytes, size > 0 ? (size_t)size : 0}, packet;
    if (cursor_block(&in, LENGTH_SIZE, &packet)) {
        memcpy(query->packet, packet.at, packet.left);
        recv(watcher->fd, bytes, sizeof bytes, 0);
        loop_watch(query->server->gateway->loop, watcher, 0);
        loop_cancel(query->server->gateway->loop, &query->timer);
        respond(query, packet.left);
    } else if (events & (EPOLLRDHUP | EPOLLERR)) {
        release(query);
    }
}

static struct query *new_query(struct nameserver *server, int client)
{
    struct query *query = must_realloc(NULL, sizeof *query);
    *query = (struct query){server, {client, client_spoke}, {give_up}};
    query->from.size = sizeof query->from.v6;
    server->query_count++;
    return query;
}

static void accept_clients(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct nameserver *server = OWNER(watcher, struct nameserver, tcp);
    for (int fd; (fd = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        struct query *query = new_query(server, rationed(fd));
        loop_after(server->gateway->loop, &query->timer, CLIENT_MS);
        if (server->query_count > QUERIES_MAX ||
            loop_watch(server->gateway->loop, &query->client, EPOLLIN | EPOLLRDHUP | EPOLLET) < 0)
            release(query);
    }
}

static void receive(struct watcher *watcher, uint32_t events)
{
    (void)events;
    struct query *query = new_query(OWNER(watcher, struct nameserver, udp), -1);
    ssize_t size = recvfrom(watcher->fd, query->packet, sizeof query->packet, 0, &query->from.any,
                            &query->from.size);
    if (size < 0 || query->server->query_count > QUERIES_MAX)
        release(query);
    else
        respond(query, (size_t)size);
}

static int bind_to_port(int fd)
{
    struct in6_addr address;
    address_parse(DNS_ADDRESS, &address);
    struct endpoint at = endpoint_of(&address, NS_DEFAULTPORT);
    return bind(fd, &at.any, at.size);
}

/* Clients come here after an answer that was too long, so a launch need not pay for it. */
static void listen_on_tcp(struct nameserver *server)
{
    const struct gateway_owner *owner = &server->gateway->owner;
    if (server->tcp.fd >= 0)
        return;
    server->tcp.fd = rationed(owner->inside_socket(owner->context, AF_INET));
    if (bind_to_port(server->tcp.fd) < 0 || listen(server->tcp.fd, SOMAXCONN) < 0 ||
        loop_watch(server->gateway->loop, &server->tcp, EPOLLIN | EPOLLET) < 0)
        close_fd(&server->tcp.fd);
}

int nameserver_open(struct nameserver *server, int socket)
{
    server->udp = (struct watcher){socket, receive};
    server->tcp = (struct watcher){-1, accept_clients};
    if (bind_to_port(socket) < 0 || loop_watch(server->gateway->loop, &server->udp, EPOLLIN) < 0)
        return fail_with(errno, "start the gateway's name server");
    return 0;
}
