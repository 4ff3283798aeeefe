#include "connection.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "helpers/cleanup.h"

enum {
    WINDOW = 128 * 1024, /* a side is not read while this much waits for the other */
    PATIENCE_SECONDS = 30
};

struct peer {
    SSL *tls;
    int fd;
    short awaited;       /* what poll must report before a call can succeed */
    bool ended, cleanly; /* nothing more comes from it; it said so by close_notify */
    bool deaf;           /* nothing more goes to it */
    size_t sent;         /* of its buffer */
};

struct connection {
    struct peer client, server;
    struct exchange *exchange;
    struct buffer waiting; /* from the client, and not yet taken by the exchange */
    char *scratch;         /* of WINDOW bytes */
};

/* After a TLS call that failed: whether it can succeed later. */
static bool must_wait(struct peer *peer, int result)
{
    int error = SSL_get_error(peer->tls, result);
    if (error == SSL_ERROR_WANT_READ)
        peer->awaited |= POLLIN;
    else if (error == SSL_ERROR_WANT_WRITE)
        peer->awaited |= POLLOUT;
    else if (error == SSL_ERROR_ZERO_RETURN)
        peer->cleanly = true;
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
}

static time_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

static bool wait_until(int fd, short events, time_t deadline)
{
    time_t left = deadline - now();
    struct pollfd watched = {fd, events, 0};
    return left > 0 && TEMP_FAILURE_RETRY(poll(&watched, 1, (int)left * 1000)) > 0;
}

/* Repeats a TLS call until it is done, has failed, or has taken too long. */
static bool complete(struct peer *peer, int (*call)(SSL *))
{
    time_t deadline = now() + PATIENCE_SECONDS;
    for (;;) {
        ERR_clear_error();
        peer->awaited = 0;
        int result = call(peer->tls);
        if (result > 0)
            return true;
        if (!must_wait(peer, result) || !wait_until(peer->fd, peer->awaited, deadline))
            return false;
    }
}

static const char *tls_error(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : "the handshake did not finish";
}

static bool greet_client(struct connection *connection)
{
    if (complete(&connection->client, SSL_accept))
        return true;
    /* A client that just leaves was refused nothing. */
    if (ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL) {
        struct notice notice = {.kind = NOTICE_HANDSHAKE};
        snprintf(notice.advice, sizeof notice.advice,
                 "TLS with the client failed (%s); it must speak HTTP/1.1 over TLS and trust "
                 "$SSL_CERT_FILE",
                 tls_error());
        connection->exchange->notify(connection->exchange->context, &notice);
    }
    return false;
}

/* Returns NULL, or why the server cannot be used. */
static const char *greet_server(struct peer *server, const struct site *site, struct arena *arena)
{
    X509_VERIFY_PARAM *checks = SSL_get0_param(server->tls);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
                                                X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    bool named = site->is_address ? X509_VERIFY_PARAM_set1_ip_asc(checks, site->host)
                                  : X509_VERIFY_PARAM_set1_host(checks, site->host, 0) &&
                                        SSL_set_tlsext_host_name(server->tls, site->host);
    if (named && complete(server, SSL_connect))
        return NULL;
    server->ended = server->deaf = true;
    long verdict = SSL_get_verify_result(server->tls);
    if (verdict == X509_V_OK)
        return arena_printf(arena, "TLS with the server failed (%s)", tls_error());
    return arena_printf(arena,
                        "the server's certificate is not trusted (%s); name a private CA in "
                        "SSL_CERT_FILE outside the sandbox",
                        X509_verify_cert_error_string(verdict));
}

/* Reads what is there, up to WINDOW bytes. */
static size_t receive(struct peer *peer, char *bytes)
{
    size_t size = 0, part = 0;
    ERR_clear_error();
    while (!peer->ended && size < WINDOW) {
        if (!SSL_read_ex(peer->tls, bytes + size, WINDOW - size, &part)) {
            peer->ended = !must_wait(peer, 0);
            break;
        }
        size += part;
    }
    return size;
}

/* Returns whether the buffer became empty. What a peer no longer hears is dropped, as a server may
 * stop reading an upload and still have an answer. */
static bool transmit(struct peer *peer, struct buffer *out)
{
    if (out->size == 0)
        return false;
    ERR_clear_error();
    for (size_t part = 0; !peer->deaf && peer->sent < out->size;) {
        if (SSL_write_ex(peer->tls, out->bytes + peer->sent, out->size - peer->sent, &part))
            peer->sent += part;
        else if (must_wait(peer, 0))
            return false;
        else
            peer->deaf = true;
    }
    buffer_drop(out, out->size);
    peer->sent = 0;
    return true;
}

static int send_close_notify(SSL *tls)
{
    return SSL_shutdown(tls) < 0 ? -1 : 1;
}

static void stop_sending(struct peer *peer, bool cleanly)
{
    if (!peer->deaf && cleanly)
        complete(peer, send_close_notify);
    shutdown(peer->fd, SHUT_WR);
    peer->deaf = true;
}

/* Each of these two returns whether anything moved. */
static bool serve_client(struct connection *connection)
{
    struct exchange *exchange = connection->exchange;
    struct buffer *waiting = &connection->waiting;
    size_t size = 0, taken = 0;
    if (exchange->to_server.size < WINDOW && !exchange->ended) {
        if (waiting->size < WINDOW)
            size = receive(&connection->client, connection->scratch);
        buffer_add(waiting, connection->scratch, size);
        taken = exchange_from_client(exchange, waiting->bytes, waiting->size);
        buffer_drop(waiting, taken);
    }
    bool emptied = transmit(&connection->server, &exchange->to_server);
    if (connection->client.ended && !connection->server.deaf && waiting->size == 0 &&
        exchange->to_server.size == 0)
        stop_sending(&connection->server, true);
    return size > 0 || taken > 0 || emptied;
}

static bool serve_server(struct connection *connection)
{
    struct exchange *exchange = connection->exchange;
    size_t size = 0;
    if (exchange->to_client.size < WINDOW && !exchange->ended && !exchange->server_fault) {
        size = receive(&connection->server, connection->scratch);
        exchange_from_server(exchange, connection->scratch, size);
        if (connection->server.ended)
            exchange_server_closed(exchange);
    }
    return transmit(&connection->client, &exchange->to_client) || size > 0;
}

/* Returns false if there is nothing to wait for any more. */
static bool wait_for_either(const struct connection *connection)
{
    const struct peer *client = &connection->client, *server = &connection->server;
    struct pollfd watched[] = {{client->fd, client->awaited, 0},
                               {server->awaited ? server->fd : -1, server->awaited, 0}};
    int timeout = client->ended ? PATIENCE_SECONDS * 1000 : -1;
    return TEMP_FAILURE_RETRY(poll(watched, COUNT(watched), timeout)) > 0 &&
           (client->awaited || !watched[0].revents);
}

static void relay(struct connection *connection)
{
    const struct exchange *exchange = connection->exchange;
    for (;;) {
        connection->client.awaited = connection->server.awaited = 0;
        bool moved = serve_client(connection);
        moved |= serve_server(connection);
        bool deserted = connection->client.ended && !exchange->asked && !moved;
        if (connection->client.deaf ||
            ((exchange->ended || deserted) && exchange->to_client.size == 0))
            return;
        if (!moved && !wait_for_either(connection))
            return;
    }
}

/* Closing with bytes unread would reset the connection, and the client could lose the response. */
static void take_leave(struct connection *connection)
{
    const struct peer *server = &connection->server;
    bool cut = server->ended && !server->cleanly && !connection->exchange->server_fault;
    shutdown(server->fd, SHUT_RDWR);
    stop_sending(&connection->client, !cut);
    time_t deadline = now() + PATIENCE_SECONDS;
    while (wait_until(connection->client.fd, POLLIN, deadline) &&
           read(connection->client.fd, connection->scratch, WINDOW) > 0)
        continue;
}

static bool attach(struct peer *peer, SSL_CTX *context, int fd)
{
    peer->fd = fd;
    peer->tls = SSL_new(context);
    return peer->tls && SSL_set_fd(peer->tls, fd);
}

void connection_run(const struct contexts *contexts, struct exchange *exchange, int client_fd,
                    int server_fd)
{
    auto_arena struct arena arena = {0};
    auto_free char *scratch = must_realloc(NULL, WINDOW);
    struct connection connection = {.exchange = exchange, .scratch = scratch};
    if (attach(&connection.client, contexts->toward_client, client_fd) &&
        attach(&connection.server, contexts->toward_server, server_fd) &&
        greet_client(&connection)) {
        exchange->server_fault = greet_server(&connection.server, exchange->site, &arena);
        exchange_start(exchange);
        relay(&connection);
        take_leave(&connection);
        exchange_free(exchange);
    }
    buffer_free(&connection.waiting);
    SSL_free(connection.client.tls);
    SSL_free(connection.server.tls);
}
