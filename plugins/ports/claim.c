#include "claim.h"

#include <errno.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/un.h>

#include "helpers/cleanup.h"

/* Any other failure is left for the gateway to meet and report. */
static bool is_in_use(int fd, const void *address, size_t size)
{
    return bind(fd, address, (socklen_t)size) < 0 && errno == EADDRINUSE;
}

/* With SO_REUSEADDR and no listen, the probe keeps no server from the port. */
static bool has_server(uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    auto_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return is_in_use(fd, &address, sizeof address);
}

/* The gateway listens only when the command starts, so launches side by side would all find the
 * port free. An abstract name, which has the port's scope and ends with hutch, decides for one. */
bool claim_port(uint16_t port)
{
    struct sockaddr_un name = {AF_UNIX};
    int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "hutch/publish/%u", port);
    auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (has_server(port) ||
        is_in_use(fd, &name, offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length))
        return false;
    take_fd(&fd);
    return true;
}
