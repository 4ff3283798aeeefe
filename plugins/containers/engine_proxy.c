/* Publishes a container's port on the sandbox's loopback. dockerd starts this in its own network,
 * as it would docker-proxy, so the outer socket comes from the helper. */
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>

#include "engine.h"
#include "helpers/channel.h"
#include "helpers/cleanup.h"

/* dockerd reads "0\n", or "1\n" and an error. Since version 28 it binds the inner socket itself. */
enum { STATUS_FD = 3, GIVEN_FD = 4 };
enum { OUTER, INNER, LISTENERS, PEERS_MAX = 64 };

struct request {
    int family, type;
};

struct proxy {
    const struct addrinfo *container;
    /* The listeners, then a socket to the container for each peer that sends datagrams. */
    struct pollfd waits[LISTENERS + PEERS_MAX];
    struct peer {
        int listener;
        socklen_t size;
        struct sockaddr_storage address;
    } peers[PEERS_MAX];
    size_t peers_seen;
};

void proxy_give_socket(int listener)
{
    auto_close int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    struct request request;
    if (channel_receive(client, &request, sizeof request, NULL, 0) != sizeof request)
        return;
    auto_close int made = socket(request.family, request.type, 0);
    channel_send(client, "", 1, &made, made >= 0);
}

static int outer_socket(const struct addrinfo *address)
{
    static const struct sockaddr_un helper = {AF_UNIX, INSIDE_PORTS};
    struct request request = {address->ai_family, address->ai_socktype};
    auto_close int channel = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    int given = -1;
    if (connect(channel, (const struct sockaddr *)&helper, sizeof helper) == 0 &&
        channel_send(channel, &request, sizeof request, NULL, 0) == 0)
        channel_receive(channel, &(char){0}, 1, &given, 1);
    return given;
}

static _Noreturn void refuse(const char *host, const char *port, int error)
{
    dprintf(STATUS_FD, "1\nlisten on %s, port %s: %s", host, port,
            error == EADDRINUSE ? "address already in use" : strerror(error));
    _exit(1);
}

static const struct addrinfo *parse(const char *host, const char *port, int type)
{
    struct addrinfo hints = {AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = type}, *found = NULL;
    if (getaddrinfo(host, port, &hints, &found) != 0)
        refuse(host, port, EINVAL);
    return found;
}

static int listen_on(const char *host, const char *port, int type, bool outer)
{
    const struct addrinfo *address = parse(host, port, type);
    int fd = outer ? outer_socket(address) : socket(address->ai_family, type, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){type == SOCK_STREAM}, sizeof(int));
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 &&
        (type != SOCK_STREAM || listen(fd, SOMAXCONN) == 0))
        return fd;
    /* The sandbox may lack that address, or IPv6, where the engine has it. */
    if (!outer || errno != EADDRNOTAVAIL)
        refuse(host, port, errno);
    close_fd(&fd);
    return -1;
}

static int reach_container(const struct addrinfo *container)
{
    int fd = socket(container->ai_family, container->ai_socktype, 0);
    if (connect(fd, container->ai_addr, container->ai_addrlen) < 0)
        close_fd(&fd);
    return fd;
}

static void pass_connection(const struct proxy *proxy, int listener)
{
    int ends[] = {accept(listener, NULL, NULL), reach_container(proxy->container)};
    for (size_t i = 0; i < COUNT(ends); i++)
        setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    carry_in_child(ends[0], ends[1]);
}

/* A new peer takes the place of the oldest. */
static int socket_for(struct proxy *proxy, const struct peer *peer)
{
    for (size_t i = 0; i < PEERS_MAX; i++)
        if (proxy->peers[i].listener == peer->listener &&
            memcmp(&proxy->peers[i].address, &peer->address, peer->size) == 0)
            return proxy->waits[LISTENERS + i].fd;
    size_t i = proxy->peers_seen++ % PEERS_MAX;
    proxy->peers[i] = *peer;
    close_fd(&proxy->waits[LISTENERS + i].fd);
    return proxy->waits[LISTENERS + i].fd = reach_container(proxy->container);
}

static void pass_datagram(struct proxy *proxy, size_t from)
{
    char bytes[64 << 10];
    struct peer peer = {proxy->waits[from].fd, sizeof peer.address};
    ssize_t size = recvfrom(peer.listener, bytes, sizeof bytes, MSG_DONTWAIT,
                            (struct sockaddr *)&peer.address, &peer.size);
    if (size >= 0 && from < LISTENERS) {
        send(socket_for(proxy, &peer), bytes, (size_t)size, MSG_DONTWAIT);
    } else if (size >= 0) {
        peer = proxy->peers[from - LISTENERS];
        sendto(peer.listener, bytes, (size_t)size, MSG_DONTWAIT, (struct sockaddr *)&peer.address,
               peer.size);
    }
}

static const char *option(char **words, const char *name)
{
    for (; *words; words++)
        if (text_equal(*words, name) && words[1])
            return words[1];
    return "";
}

int proxy_main(char **words)
{
    const char *host = option(words, "-host-ip"), *port = option(words, "-host-port");
    const char *protocol = option(words, "-proto");
    int type = text_equal(protocol, "udp") ? SOCK_DGRAM : SOCK_STREAM;
    if (!list_has(LIST("tcp", "udp"), protocol))
        refuse(host, port, EPROTONOSUPPORT);
    struct proxy proxy = {
        parse(option(words, "-container-ip"), option(words, "-container-port"), type)};
    for (size_t i = 0; i < COUNT(proxy.waits); i++)
        proxy.waits[i] = (struct pollfd){-1, POLLIN};
    /* On every address, it would take ports such as 443 from the gateway. */
    const char *outer = text_equal(host, "0.0.0.0") ? "127.0.0.1"
                        : text_equal(host, "::")    ? "::1"
                                                    : host;
    bool given = list_has((const char *const *)words, "-use-listen-fd");
    proxy.waits[OUTER].fd = listen_on(outer, port, type, true);
    proxy.waits[INNER].fd = given ? GIVEN_FD : listen_on(host, port, type, false);
    dprintf(STATUS_FD, "0\n");
    close(STATUS_FD);
    while (poll(proxy.waits, COUNT(proxy.waits), -1) >= 0)
        for (size_t i = 0; i < COUNT(proxy.waits); i++)
            if (proxy.waits[i].revents && type == SOCK_STREAM)
                pass_connection(&proxy, proxy.waits[i].fd);
            else if (proxy.waits[i].revents)
                pass_datagram(&proxy, i);
    return 1;
}
