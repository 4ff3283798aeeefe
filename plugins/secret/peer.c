#include "peer.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <openssl/err.h>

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

time_t deadline_in(int seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + seconds;
}

bool peer_wait(const struct peer *peer, short events, time_t deadline)
{
    time_t left = deadline - deadline_in(0);
    struct pollfd watched = {peer->fd, events, 0};
    return left > 0 && TEMP_FAILURE_RETRY(poll(&watched, 1, (int)left * 1000)) > 0;
}

bool peer_complete(struct peer *peer, int (*call)(SSL *))
{
    time_t deadline = deadline_in(PATIENCE_SECONDS);
    for (;;) {
        ERR_clear_error();
        peer->awaited = 0;
        int result = call(peer->tls);
        if (result > 0)
            return true;
        if (!must_wait(peer, result) || !peer_wait(peer, peer->awaited, deadline))
            return false;
    }
}

bool peer_speaks_2(const struct peer *peer)
{
    const unsigned char *name = NULL;
    unsigned size = 0;
    if (peer->tls)
        SSL_get0_alpn_selected(peer->tls, &name, &size);
    return size == 2 && memcmp(name, "h2", 2) == 0;
}

/* Moves some bytes and returns their count; or 0 to wait, or -1 at the end. */
static ssize_t move(struct peer *peer, char *bytes, size_t size, bool reading)
{
    size_t part = 0;
    if (peer->tls) {
        int done = reading ? SSL_read_ex(peer->tls, bytes, size, &part)
                           : SSL_write_ex(peer->tls, bytes, size, &part);
        return done ? (ssize_t)part : must_wait(peer, 0) ? 0 : -1;
    }
    ssize_t count = reading ? read(peer->fd, bytes, size) : write(peer->fd, bytes, size);
    if (count > 0)
        return count;
    peer->cleanly |= count == 0;
    if (count == 0 || (errno != EAGAIN && errno != EINTR))
        return -1;
    peer->awaited |= reading ? POLLIN : POLLOUT;
    return 0;
}

size_t peer_receive(struct peer *peer, char *bytes)
{
    size_t size = 0;
    ERR_clear_error();
    for (ssize_t part = 1; !peer->ended && size < WINDOW && part > 0;) {
        part = move(peer, bytes + size, WINDOW - size, true);
        peer->ended = part < 0;
        size += part > 0 ? (size_t)part : 0;
    }
    return size;
}

/* TLS writes a record at a time. While the socket is corked, they go out in far fewer packets. */
static void cork(const struct peer *peer, int corked)
{
    setsockopt(peer->fd, IPPROTO_TCP, TCP_CORK, &corked, sizeof corked);
}

bool peer_transmit(struct peer *peer, struct buffer *out)
{
    if (out->size == 0)
        return false;
    ERR_clear_error();
    bool corked = peer->tls && out->size - peer->sent > SSL3_RT_MAX_PLAIN_LENGTH;
    if (corked)
        cork(peer, 1);
    for (ssize_t part = 1; !peer->deaf && peer->sent < out->size && part > 0;) {
        part = move(peer, out->bytes + peer->sent, out->size - peer->sent, false);
        peer->deaf = part < 0;
        peer->sent += part > 0 ? (size_t)part : 0;
    }
    if (corked)
        cork(peer, 0);
    if (!peer->deaf && peer->sent < out->size)
        return false;
    buffer_drop(out, out->size);
    peer->sent = 0;
    return true;
}

static int send_close_notify(SSL *tls)
{
    return SSL_shutdown(tls) < 0 ? -1 : 1;
}

void peer_stop_sending(struct peer *peer, bool cleanly)
{
    if (peer->tls && !peer->deaf && cleanly)
        peer_complete(peer, send_close_notify);
    shutdown(peer->fd, SHUT_WR);
    peer->deaf = true;
}
