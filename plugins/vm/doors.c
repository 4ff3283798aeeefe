#include "doors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "helpers/cleanup.h"

enum { STREAM = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK };

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    struct sockaddr_un local;
};

static union address loopback(int family, uint16_t port)
{
    union address address = {.local = {0}};
    if (family == AF_INET)
        address.four = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    else
        address.six = (struct sockaddr_in6){AF_INET6, htons(port), .sin6_addr = in6addr_loopback};
    return address;
}

static union address named(const char *path)
{
    union address address = {.local = {AF_UNIX}};
    snprintf(address.local.sun_path, sizeof address.local.sun_path, "%s", path);
    return address;
}

static int add_door(struct doors *doors, union address address, uint32_t leads_to, bool lasting)
{
    if (doors->count == DOORS_MAX)
        return -EMFILE;
    auto_close int fd = socket(address.any.sa_family, STREAM, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, &address.any, sizeof address.local) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    doors->all[doors->count++] = (struct door){take_fd(&fd), leads_to, lasting};
    return 0;
}

int doors_add_socket(struct doors *doors, const char *path, uint32_t index)
{
    return add_door(doors, named(path), DOOR_SOCKETS + index, true);
}

static bool has_door(const struct doors *doors, uint16_t port)
{
    for (size_t i = 0; i < doors->count; i++)
        if (doors->all[i].leads_to == port)
            return true;
    return false;
}

void doors_add_port(struct doors *doors, uint16_t port, bool lasting)
{
    if (!has_door(doors, port) && add_door(doors, loopback(AF_INET, port), port, lasting) == 0)
        add_door(doors, loopback(AF_INET6, port), port, lasting); /* IPv6 may be off */
}

static void remove_port(struct doors *doors, uint16_t port)
{
    for (size_t i = doors->count; i-- > 0;) {
        if (doors->all[i].leads_to != port || doors->all[i].lasting)
            continue;
        close(doors->all[i].fd);
        doors->all[i] = doors->all[--doors->count];
    }
}

static bool ports_have(const struct ports *ports, uint16_t port)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->all[i] == port)
            return true;
    return false;
}

/* A line is "N: ADDRESS:PORT ADDRESS:PORT STATE ...", and the listeners come first. */
static void find_servers(const struct doors *doors, const char *path, const char *const *addresses,
                         struct ports *servers)
{
    FILE *table = fopen(path, "re");
    char line[256], address[33], port[5], state[3];
    while (table && servers->count < COUNT(servers->all) && fgets(line, sizeof line, table)) {
        if (sscanf(line, "%*s %32[0-9A-F]:%4s %*s %2s", address, port, state) != 3)
            continue;
        if (strtoul(state, NULL, 16) != TCP_LISTEN)
            break;
        uint16_t number = (uint16_t)strtoul(port, NULL, 16);
        if (list_has(addresses, address) && !has_door(doors, number) &&
            !ports_have(servers, number))
            servers->all[servers->count++] = number;
    }
    if (table)
        fclose(table);
}

static void announce_each(struct wire *wire, enum server news, const struct ports *ports,
                          const struct ports *except)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!ports_have(except, ports->all[i]))
            wire_send(wire, (struct frame){FRAME_LISTEN, news, ports->all[i]});
}

void doors_announce(struct doors *doors)
{
    struct ports servers = {.count = 0};
    find_servers(doors, "/proc/net/tcp", LIST("0100007F", "00000000"), &servers);
    find_servers(doors, "/proc/net/tcp6",
                 LIST("00000000000000000000000001000000", "00000000000000000000000000000000"),
                 &servers);
    announce_each(doors->wire, SERVER_STOPPED, &doors->announced, &servers);
    announce_each(doors->wire, SERVER_STARTED, &servers, &doors->announced);
    doors->announced = servers;
}

/* On loopback, a refusal has arrived by the time that connect returns. */
static int connect_to(union address address)
{
    auto_close int fd = socket(address.any.sa_family, STREAM, 0);
    int error = 0;
    if (fd < 0 || (connect(fd, &address.any, sizeof address.local) < 0 && errno != EINPROGRESS) ||
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0 || error)
        return -1;
    return take_fd(&fd);
}

static int reach_server(const struct doors *doors, uint32_t leads_to)
{
    if (leads_to >= DOOR_SOCKETS)
        return leads_to - DOOR_SOCKETS < doors->sockets.count
                   ? connect_to(named(doors->sockets.items[leads_to - DOOR_SOCKETS]))
                   : -1;
    int fd = connect_to(loopback(AF_INET, (uint16_t)leads_to));
    return fd >= 0 ? fd : connect_to(loopback(AF_INET6, (uint16_t)leads_to));
}

static void attach(const struct doors *doors, uint32_t channel, int fd)
{
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    wire_attach(doors->wire, channel, fd, CHANNEL_READS | CHANNEL_WRITES);
}

int doors_handle(struct doors *doors, const struct frame *frame)
{
    bool of_server = frame->type == FRAME_LISTEN && frame->value > 0 && frame->value < DOOR_SOCKETS;
    if (frame->type == FRAME_OPEN && frame->channel % 2 != doors->next_channel % 2)
        attach(doors, frame->channel, reach_server(doors, frame->value));
    else if (of_server && frame->channel == SERVER_STARTED)
        doors_add_port(doors, (uint16_t)frame->value, false);
    else if (of_server && frame->channel == SERVER_STOPPED)
        remove_port(doors, (uint16_t)frame->value);
    else
        return -EBADMSG;
    return 0;
}

static void let_in(struct doors *doors, const struct door *door)
{
    int client = accept4(door->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;
    /* The client may ask the host to publish a port, as a login in the browser does. */
    if (door->leads_to >= DOOR_SOCKETS)
        doors_announce(doors);
    wire_send(doors->wire, (struct frame){FRAME_OPEN, doors->next_channel, door->leads_to});
    attach(doors, doors->next_channel, client);
    doors->next_channel += 2;
}

int doors_turn(struct doors *doors, struct waits *waits, int milliseconds)
{
    short events = doors->wire->channel_count < CHANNELS_MAX ? POLLIN : 0;
    for (size_t i = 0; i < doors->count; i++)
        doors->all[i].wait = waits_add(waits, doors->all[i].fd, events);
    /* Doors come and go in this call. */
    int result = wire_turn(doors->wire, waits, milliseconds);
    for (size_t i = 0; i < doors->count; i++)
        if (doors->all[i].wait && doors->all[i].wait->revents)
            let_in(doors, &doors->all[i]);
    return result;
}
