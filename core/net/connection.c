/* One client's way through the gateway: rule, server name, lookup, addresses, dial, relay. */
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/text.h"
#include "net/dial.h"
#include "net/gateway.h"
#include "net/hello.h"
#include "net/proxy.h"

enum { VERDICT_MS = 60000, PEER_MS = 60000 };
/* A server that has vanished is noticed after three minutes of silence. */
enum { PROBE_AFTER_SECONDS = 120, PROBE_EVERY_SECONDS = 15, PROBES = 4 };

struct connection {
    LIST_ENTRY(connection) link;
    struct gateway *gateway;
    enum route route;
    char host[HOST_MAX + 1];
    uint16_t port;
    struct decision decision;
    bool asking, relaying, paused;
    struct dialler dialler; /* who gets the server's socket, where there is no client */

    struct watcher client, upstream;
    struct timer timer;
    const char *overdue; /* the refusal when the timer ends */
    struct question question;
    struct arena arena;
    struct proxy proxy; /* its request is NULL if there is none */
    struct dial dial;
    struct relay relay;
};

static void release(struct connection *connection)
{
    struct loop *loop = connection->gateway->loop;
    loop_close(loop, &connection->client);
    loop_close(loop, &connection->upstream);
    loop_cancel(loop, &connection->timer);
    LIST_REMOVE(connection, link);
    connection->gateway->connection_count--;
    arena_free(&connection->arena);
    free(connection);
}

static void refuse(struct connection *connection, const char *reason)
{
    const struct gateway_owner *owner = &connection->gateway->owner;
    connection->asking = false; /* or a verdict from the event's hook would free it */
    if (reason && connection->route != ROUTE_PUBLISH)
        owner->refused(owner->context, connection->host, connection->port, reason);
    if (connection->dialler.ready)
        connection->dialler.ready(&connection->dialler, -ECONNREFUSED);
    loop_watch(connection->gateway->loop, &connection->client, 0);
    socket_reset(&connection->client.fd);
    release(connection);
}

static void waited_too_long(struct timer *timer)
{
    struct connection *connection = OWNER(timer, struct connection, timer);
    refuse(connection, connection->overdue);
}

/* For bytes that are only peeked at, so each arrival must be an edge. */
static void wait_for(struct connection *connection, struct watcher *watcher, const char *overdue)
{
    struct loop *loop = connection->gateway->loop;
    connection->overdue = overdue;
    loop_after(loop, &connection->timer, PEER_MS);
    if (loop_watch(loop, watcher, EPOLLIN | EPOLLRDHUP | EPOLLET) < 0)
        refuse(connection, "limit");
}

static void stop_waiting(struct connection *connection, struct watcher *watcher)
{
    loop_watch(connection->gateway->loop, watcher, 0);
    loop_cancel(connection->gateway->loop, &connection->timer);
}

static void report_totals(const struct connection *connection)
{
    const struct gateway_owner *owner = &connection->gateway->owner;
    const struct relay_end *ends = connection->relay.ends;
    if (connection->route != ROUTE_PUBLISH)
        owner->ended(owner->context, connection->host, connection->port, ends[0].outgoing.total,
                     ends[1].outgoing.total);
}

static void relayed(struct relay *relay)
{
    struct connection *connection = OWNER(relay, struct connection, relay);
    report_totals(connection);
    release(connection);
}

static void probe_when_idle(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_AFTER_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_EVERY_SECONDS}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){PROBES}, sizeof(int));
}

static void join(struct connection *connection)
{
    struct gateway *gateway = connection->gateway;
    if (connection->route == ROUTE_RULES)
        probe_when_idle(connection->upstream.fd);
    if (connection->decision.interceptor) {
        if (connection->dialler.ready)
            connection->dialler.ready(&connection->dialler, connection->upstream.fd);
        else
            gateway->owner.intercepted(gateway->owner.context, connection->decision.interceptor,
                                       connection->host, connection->port, connection->client.fd,
                                       connection->upstream.fd);
        release(connection);
        return;
    }
    connection->relaying = true;
    connection->relay = (struct relay){gateway->loop, &gateway->spare_pipe, relayed};
    relay_start(&connection->relay, take_fd(&connection->client.fd),
                take_fd(&connection->upstream.fd));
}

static void proxy_replied(struct watcher *watcher, uint32_t events)
{
    struct connection *connection = OWNER(watcher, struct connection, upstream);
    int status = proxy_take_reply(watcher->fd);
    if (status == 0 && !(events & EPOLLRDHUP))
        return;
    stop_waiting(connection, watcher);
    if (status / 100 == 2)
        join(connection);
    else
        refuse(connection, "proxy");
}

static void dialled(struct dial *dial, int socket)
{
    struct connection *connection = OWNER(dial, struct connection, dial);
    const char *request = connection->proxy.request;
    connection->upstream.fd = socket < 0 ? -1 : socket;
    if (socket < 0)
        refuse(connection, socket == -EMFILE ? "limit" : request ? "proxy" : "unreachable");
    else if (!request)
        join(connection);
    else if (file_write_all(socket, request, strlen(request)) < 0)
        refuse(connection, "proxy");
    else
        wait_for(connection, &connection->upstream, "proxy");
}

static int make_socket(void *context, int family)
{
    const struct connection *connection = context;
    const struct gateway_owner *owner = &connection->gateway->owner;
    if (connection->route == ROUTE_PUBLISH)
        return owner->inside_socket(owner->context, family);
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static void dial_all(struct question *question, const struct addresses *addresses)
{
    struct connection *connection = OWNER(question, struct connection, question);
    uint16_t port = connection->proxy.request ? connection->proxy.port : connection->port;
    connection->dial = (struct dial){
        connection->gateway->loop, make_socket, connection, dialled, *addresses, port};
    dial_start(&connection->dial);
}

/* Why an address of the host may not be dialled, or NULL. */
static const char *objection(const struct connection *connection, const struct in6_addr *address)
{
    char text[INET6_ADDRSTRLEN];
    enum reach reach = address_reach(address);
    if (reach == REACH_NEVER)
        return "link-local";
    if (rules_decide(connection->gateway->rules, address_text(address, text), connection->port)
            .denied)
        return "denied";
    return reach == REACH_PRIVATE && !connection->decision.private ? "private" : NULL;
}

static void check_addresses(struct question *question, const struct addresses *addresses)
{
    struct connection *connection = OWNER(question, struct connection, question);
    struct addresses checked = {0};
    const char *why = NULL;
    for (size_t i = 0; i < addresses->count; i++) {
        const char *objected = objection(connection, &addresses->all[i]);
        why = objected ? objected : why;
        if (!objected)
            checked.all[checked.count++] = addresses->all[i];
    }
    /* Behind a proxy, the host often cannot resolve outside names at all. */
    int proxied =
        proxy_for(&connection->arena, connection->host, connection->port, &connection->proxy);
    if (proxied < 0 || (!checked.count && why)) {
        refuse(connection, proxied < 0 ? "proxy" : why);
    } else if (proxied) {
        question->answered = dial_all;
        resolver_ask(&connection->gateway->resolver, connection->proxy.host, question);
    } else {
        dial_all(question, &checked);
    }
}

static void look_up(struct connection *connection)
{
    connection->question.answered = connection->route == ROUTE_RULES ? check_addresses : dial_all;
    resolver_ask(&connection->gateway->resolver, connection->host, &connection->question);
}

static void client_spoke(struct watcher *watcher, uint32_t events)
{
    struct connection *connection = OWNER(watcher, struct connection, client);
    uint8_t bytes[HELLO_MAX];
    char name[HOST_MAX + 2];
    ssize_t size = recv(watcher->fd, bytes, sizeof bytes, MSG_PEEK);
    enum hello hello = hello_parse((struct cursor){bytes, size > 0 ? (size_t)size : 0}, name);
    if (hello == HELLO_INCOMPLETE && !(events & (EPOLLRDHUP | EPOLLERR)))
        return;
    stop_waiting(connection, watcher);
    if (hello == HELLO_NAMED && text_equal(name, connection->host))
        look_up(connection);
    else
        refuse(connection, size > 0 ? "sni" : NULL);
}

static void judge(struct connection *connection)
{
    struct gateway *gateway = connection->gateway;
    struct decision decision = rules_decide(gateway->rules, connection->host, connection->port);
    bool unlisted = !decision.allowed && !decision.denied;
    if (unlisted && connection->asking)
        return;
    connection->decision = decision;
    connection->asking = unlisted && gateway->owner.unlisted;
    loop_cancel(gateway->loop, &connection->timer);

    if (connection->asking) {
        connection->overdue = "unlisted";
        loop_after(gateway->loop, &connection->timer, VERDICT_MS);
        auto_arena struct arena scratch = {0}; /* the verdict may come, and free it, at once */
        gateway->owner.unlisted(gateway->owner.context, arena_strdup(&scratch, connection->host),
                                connection->port);
    } else if (!decision.allowed) {
        refuse(connection, decision.denied ? "denied" : "unlisted");
    } else if (decision.check_sni) {
        wait_for(connection, &connection->client, NULL);
    } else {
        look_up(connection);
    }
}

static struct connection *make(struct gateway *gateway, enum route route, const char *host,
                               uint16_t port, int client)
{
    struct connection *connection = must_realloc(NULL, sizeof *connection);
    *connection = (struct connection){
        .gateway = gateway,
        .route = route,
        .port = port,
        .client = {client, client_spoke},
        .upstream = {-1, proxy_replied},
        .timer = {waited_too_long},
    };
    snprintf(connection->host, sizeof connection->host, "%s", host);
    LIST_INSERT_HEAD(&gateway->connections, connection, link);
    gateway->connection_count++;
    return connection;
}

static void admit(struct connection *connection)
{
    struct gateway *gateway = connection->gateway;
    connection->paused = gateway->pauses > 0;
    if (connection->paused)
        return;
    if (connection->route == ROUTE_RULES)
        judge(connection);
    else if (connection->route == ROUTE_FORWARD &&
             rules_decide(gateway->rules, connection->host, connection->port).denied)
        refuse(connection, "denied");
    else
        look_up(connection);
}

void connection_start(const struct listener *listener, int client)
{
    struct connection *connection =
        make(listener->gateway, listener->route, listener->host, listener->port, client);
    if (listener->gateway->connection_count > CONNECTIONS_MAX)
        refuse(connection, "limit");
    else
        admit(connection);
}

int connection_dial(struct gateway *gateway, const struct rule *wanted, struct dialler dialler)
{
    struct decision decision = rules_decide(gateway->rules, wanted->host, wanted->port);
    if (!wanted->port || decision.interceptor != dialler.plugin)
        return -EACCES;
    if (gateway->connection_count >= CONNECTIONS_MAX)
        return -EMFILE;
    struct connection *connection = make(gateway, ROUTE_RULES, wanted->host, wanted->port, -1);
    connection->decision = decision;
    connection->dialler = dialler;
    look_up(connection);
    return 0;
}

/* Admitting one may end any other, so the list is searched afresh each time. */
void connections_resume(struct gateway *gateway)
{
    struct connection *connection = LIST_FIRST(&gateway->connections);
    while (connection && !gateway->pauses) {
        bool paused = connection->paused;
        if (paused)
            admit(connection);
        connection = paused ? LIST_FIRST(&gateway->connections) : LIST_NEXT(connection, link);
    }
}

/* Plugins hear of each refusal and may answer again, so the list is searched afresh each time. */
void connections_review(struct gateway *gateway, const char *refused)
{
    struct connection *connection = LIST_FIRST(&gateway->connections);
    while (connection) {
        bool refusing = text_equal(connection->host, refused);
        if (!connection->asking ||
            (!refusing &&
             !rules_decide(gateway->rules, connection->host, connection->port).allowed)) {
            connection = LIST_NEXT(connection, link);
            continue;
        }
        connection->asking = false;
        if (refusing)
            refuse(connection, "unlisted");
        else
            judge(connection);
        connection = LIST_FIRST(&gateway->connections);
    }
}

bool connections_sending(const struct gateway *gateway)
{
    for (const struct connection *connection = LIST_FIRST(&gateway->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        bool published = connection->route == ROUTE_PUBLISH;
        if (connection->relaying
                ? !connection->relay.ends[published].outgoing.ended
                : !published && !connection->asking && !connection->decision.check_sni &&
                      recv(connection->client.fd, &(char){0}, 1, MSG_PEEK) > 0)
            return true;
    }
    return false;
}

void connections_report(struct gateway *gateway)
{
    for (struct connection *connection = LIST_FIRST(&gateway->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        if (connection->relaying)
            report_totals(connection);
        else if (connection->asking)
            gateway->owner.refused(gateway->owner.context, connection->host, connection->port,
                                   "unlisted");
    }
}
