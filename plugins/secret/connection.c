#include "connection.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include <openssl/err.h>

#include "exchange.h"
#include "helpers/cleanup.h"
#include "peer.h"

#define ONLY_1 "\x08http/1.1"
#define BOTH "\x02h2" ONLY_1

enum { TLS_HANDSHAKE = 0x16 };

struct connection {
    struct arena arena;
    struct tls *tls;
    struct site site;
    struct peer client, server;
    bool server_greeted;
    struct exchange exchange;
    struct legs legs;
    struct buffer waiting; /* from the client, and not yet taken by its leg */
    char *scratch;         /* of WINDOW bytes */
    time_t refresh_deadline;
};

static const char *tls_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : "the handshake did not finish";
}

/* The values with the client certificate that the server is to see, or NULL. */
static const struct json *certified_values(struct connection *connection)
{
    struct keeper *keeper = connection->exchange.keeper;
    if (connection->site.count != 1)
        return NULL;
    size_t index = connection->site.credentials[0]->index;
    const struct json *values = keeper->values(keeper, &connection->arena, index);
    if (dotted_text(values, "certificate") && values_run_out(values)) {
        struct notice notice = {.kind = NOTICE_EXPIRED, .credential = (uint32_t)index};
        values = keeper->ask(keeper, &connection->arena, &notice, "");
    }
    connection->exchange.certificate = dotted_text(values, "certificate");
    return values;
}

/* Returns NULL, or why the server cannot be used. */
static const char *shake_hands(struct connection *connection, const char *protocols)
{
    struct peer *server = &connection->server;
    server->tls =
        tls_toward_server(connection->tls, &connection->site, certified_values(connection));
    if (!server->tls)
        return "the certificates that are named for this server cannot be read";
    if (SSL_set_fd(server->tls, server->fd) &&
        SSL_set_alpn_protos(server->tls, (const unsigned char *)protocols, strlen(protocols)) ==
            0 &&
        peer_complete(server, SSL_connect))
        return NULL;
    long verdict = SSL_get_verify_result(server->tls);
    if (verdict == X509_V_OK)
        return arena_printf(&connection->arena, "TLS with the server failed (%s)", tls_error());
    return arena_printf(&connection->arena,
                        "the server's certificate is not trusted (%s); name a private CA in "
                        "SSL_CERT_FILE outside the sandbox",
                        X509_verify_cert_error_string(verdict));
}

static void greet_server(struct connection *connection, const char *protocols)
{
    if (connection->server_greeted)
        return;
    connection->server_greeted = true;
    connection->exchange.server_fault = shake_hands(connection, protocols);
    connection->server.ended = connection->server.deaf = connection->exchange.server_fault;
    ERR_clear_error();
}

static bool pick(const char *ours, const unsigned char **chosen, unsigned char *chosen_size,
                 const unsigned char *offered, unsigned offered_size)
{
    return SSL_select_next_proto((unsigned char **)chosen, chosen_size, (const unsigned char *)ours,
                                 strlen(ours), offered, offered_size) == OPENSSL_NPN_NEGOTIATED;
}

/* The server is asked first. A client that can speak either version then gets the server's, so its
 * parallel requests do not queue on one HTTP/1 connection. One that wants HTTP/1 may mean to
 * upgrade the connection, which HTTP/2 cannot carry, so the server is not offered that. */
int connection_choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *chosen_size,
                               const unsigned char *offered, unsigned offered_size, void *data)
{
    (void)data;
    struct connection *connection = SSL_get_app_data(tls);
    greet_server(connection,
                 pick("\x02h2", chosen, chosen_size, offered, offered_size) ? BOTH : ONLY_1);
    const char *ours = peer_speaks_2(&connection->server) ? BOTH : ONLY_1 "\x08http/1.0\x02h2";
    return pick(ours, chosen, chosen_size, offered, offered_size) ? SSL_TLSEXT_ERR_OK
                                                                  : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static bool greet_both(struct connection *connection)
{
    struct peer *client = &connection->client;
    const struct origin *origin = &connection->site.origin;
    client->tls = tls_toward_client(connection->tls, origin);
    if (!client->tls || !SSL_set_fd(client->tls, client->fd) ||
        !SSL_set_app_data(client->tls, connection))
        return false;
    if (peer_complete(client, SSL_accept)) {
        greet_server(connection, ONLY_1);
        return true;
    }
    /* A client that just leaves was refused nothing. */
    if (ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL) {
        struct notice notice = {.kind = NOTICE_HANDSHAKE, .port = origin->port};
        snprintf(notice.host, sizeof notice.host, "%s", origin->host);
        snprintf(notice.advice, sizeof notice.advice,
                 "TLS with the client failed (%s); it must speak HTTP over TLS and trust "
                 "$SSL_CERT_FILE",
                 tls_error());
        connection->exchange.keeper->notify(connection->exchange.keeper, &notice);
    }
    return false;
}

/* Under --seal, plain HTTP comes here too. A port that is known only with TLS gets nothing else. */
static bool is_plain(const struct connection *connection, const struct site *plain)
{
    const struct site *site = &connection->site;
    unsigned char first = TLS_HANDSHAKE;
    if (site->sealed &&
        (plain->count > 0 || site->count + site->login_count + site->allowed.count == 0) &&
        peer_wait(&connection->client, POLLIN, deadline_in(PATIENCE_SECONDS)))
        (void)recv(connection->client.fd, &first, 1, MSG_PEEK);
    return first != TLS_HANDSHAKE;
}

static bool may_read(const struct leg *leg)
{
    return !leg->ended && !leg->paused;
}

/* Each of these two returns whether anything came. */
static bool hear_client(struct connection *connection)
{
    struct leg *leg = connection->legs.client;
    struct buffer *waiting = &connection->waiting;
    size_t size = 0, taken = 0;
    if (!may_read(leg) || (peer_speaks_2(&connection->client) && leg->out.size >= 2 * WINDOW))
        return false;
    if (waiting->size < WINDOW)
        size = peer_receive(&connection->client, connection->scratch);
    if (waiting->size == 0) {
        taken = leg->read(leg, connection->scratch, size);
        buffer_add(waiting, connection->scratch + taken, size - taken);
    } else {
        buffer_add(waiting, connection->scratch, size);
        taken = leg->read(leg, waiting->bytes, waiting->size);
        buffer_drop(waiting, taken);
    }
    if (connection->client.ended && waiting->size == 0)
        leg->closed(leg);
    return size > 0 || taken > 0;
}

static bool hear_server(struct connection *connection)
{
    struct leg *leg = connection->legs.server;
    if (!may_read(leg) || connection->exchange.server_fault)
        return false;
    size_t size = peer_receive(&connection->server, connection->scratch);
    leg->read(leg, connection->scratch, size);
    if (connection->server.ended)
        leg->closed(leg);
    return size > 0 || connection->server.ended;
}

static bool has_sent_all(const struct connection *connection)
{
    const struct stream *stream = TAILQ_FIRST(&connection->exchange.streams);
    return connection->waiting.size == 0 && connection->legs.server->out.size == 0 &&
           (!stream || stream->up.body.size == 0);
}

/* Returns whether anything moved. */
static bool take_turn(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    const struct legs *legs = &connection->legs;
    connection->client.awaited = connection->server.awaited = 0;
    bool moved = hear_client(connection);
    moved |= hear_server(connection);
    moved |= exchange_settle(exchange, legs);
    moved |= peer_transmit(&connection->server, &legs->server->out);
    moved |= peer_transmit(&connection->client, &legs->client->out);
    /* A client that only half closes still gets its response, and a server learns that it left. */
    if (connection->client.ended && !connection->server.deaf && !exchange->refreshing &&
        !peer_speaks_2(&connection->server) && has_sent_all(connection))
        peer_stop_sending(&connection->server, true);
    if (!exchange->refreshing)
        connection->refresh_deadline = 0;
    else if (!connection->refresh_deadline)
        connection->refresh_deadline = deadline_in(PATIENCE_SECONDS);
    return moved;
}

/* Returns false if there is nothing to wait for any more. */
static bool wait_for_either(const struct connection *connection)
{
    const struct peer *client = &connection->client, *server = &connection->server;
    bool refreshing = connection->exchange.refreshing;
    struct pollfd watched[] = {
        {refreshing && !client->awaited ? -1 : client->fd, client->awaited, 0},
        {server->awaited ? server->fd : -1, server->awaited, 0}};
    int timeout = client->ended || refreshing ? PATIENCE_SECONDS * 1000 : -1;
    return TEMP_FAILURE_RETRY(poll(watched, COUNT(watched), timeout)) > 0 &&
           (client->awaited || !watched[0].revents);
}

/* A refresh is seen through even without its client: the server has spent the old token. */
static void relay(struct connection *connection)
{
    const struct leg *leg = connection->legs.client;
    for (;;) {
        bool moved = take_turn(connection);
        bool over = connection->exchange.refreshing
                        ? deadline_in(0) > connection->refresh_deadline
                        : connection->client.deaf || (leg->ended && leg->out.size == 0);
        if (over || (!moved && !wait_for_either(connection)))
            return;
    }
}

/* Closing with bytes unread would reset the connection, and the client could lose the response. */
static void take_leave(struct connection *connection)
{
    const struct peer *server = &connection->server;
    bool cut = server->ended && !server->cleanly && !connection->exchange.server_fault;
    shutdown(server->fd, SHUT_RDWR);
    peer_stop_sending(&connection->client, !cut);
    time_t deadline = deadline_in(PATIENCE_SECONDS);
    while (peer_wait(&connection->client, POLLIN, deadline) &&
           read(connection->client.fd, connection->scratch, WINDOW) > 0)
        continue;
}

static bool open_site(struct connection *connection, const struct sites *sites, const char *name)
{
    struct arena *arena = &connection->arena;
    struct origin with_tls, without;
    if (!origin_parse(arena, name, false, &with_tls) || !origin_parse(arena, name, true, &without))
        return false;
    connection->site = site_at(arena, sites, &with_tls);
    struct site plain = site_at(arena, sites, &without);
    if (!is_plain(connection, &plain))
        return greet_both(connection);
    connection->site = plain;
    return true;
}

void connection_run(struct tls *tls, const struct sites *sites, struct keeper *keeper,
                    const char *name, const int fds[static 2])
{
    auto_free char *scratch = must_realloc(NULL, WINDOW);
    struct connection connection = {
        .tls = tls, .client = {fds[0]}, .server = {fds[1]}, .scratch = scratch};
    connection.exchange = (struct exchange){&connection.site, keeper};
    if (open_site(&connection, sites, name)) {
        connection.legs =
            exchange_start(&connection.exchange, peer_speaks_2(&connection.client),
                           !connection.exchange.server_fault && peer_speaks_2(&connection.server));
        relay(&connection);
        exchange_free(&connection.exchange, &connection.legs);
        take_leave(&connection);
    }
    buffer_free(&connection.waiting);
    SSL_free(connection.client.tls);
    SSL_free(connection.server.tls);
    arena_free(&connection.arena);
}
