#include "helpers/endpoint.h"

#include <arpa/inet.h>
#include <sys/stat.h>

enum { HOST_MAX = 253 };

static bool is_host(const char *host)
{
    struct in6_addr address;
    if (strchr(host, ':'))
        return inet_pton(AF_INET6, host, &address) == 1;
    size_t size = strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return size > 0 && size <= HOST_MAX && !host[size] && host[0] != '-';
}

bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *endpoint)
{
    const char *colon = strchr(text, ':'), *end = text + strlen(text), *rest = end;
    if (text[0] == '[') {
        end = strchr(++text, ']');
        if (!end)
            return false;
        rest = end + 1;
    } else if (colon && !strchr(colon + 1, ':')) {
        rest = end = colon;
    }
    uint64_t port = 0;
    if (*rest && (*rest != ':' || !text_number(rest + 1, UINT16_MAX, &port) || port == 0))
        return false;
    const char *host = arena_copy(arena, text, end - text);
    if (!is_host(host))
        return false;
    *endpoint = (struct endpoint){host, port};
    return true;
}

char *endpoint_text(struct arena *arena, struct endpoint endpoint)
{
    const char *format = strchr(endpoint.host, ':') ? "[%s]:%u" : "%s:%u";
    return arena_printf(arena, format, endpoint.host, endpoint.port);
}

int32_t hutch_reach(hutch *h, struct endpoint endpoint, uint32_t flags)
{
    return hutch_allow_host(h, endpoint_text(hutch_arena(h), endpoint),
                            HUTCH_PRIVATE | HUTCH_EXACT | flags);
}

const char *socket_find(const char *const *paths)
{
    struct stat status;
    for (; *paths; paths++)
        if (stat(*paths, &status) == 0 && S_ISSOCK(status.st_mode) && access(*paths, W_OK) == 0)
            return *paths;
    return NULL;
}

char *hutch_runtime_target(hutch *h, const char *name)
{
    return hutch_format(h, "/run/user/%u/%s", getuid(), name);
}
