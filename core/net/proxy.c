#include "net/proxy.h"

#include <ctype.h>
#include <string.h>
#include <sys/socket.h>

#include "helpers/base64.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"

static const char *variable(const char *lower, const char *upper)
{
    const char *value = getenv(lower);
    value = value && *value ? value : getenv(upper);
    return value && *value ? value : NULL;
}

static bool in_network(struct arena *arena, const char *entry, const struct in6_addr *address)
{
    const char *slash = strchr(entry, '/');
    struct in6_addr first;
    uint64_t prefix = 0;
    if (!slash || !text_number(slash + 1, 128, &prefix) ||
        !address_parse(arena_copy(arena, entry, (size_t)(slash - entry)), &first))
        return false;
    prefix += strchr(entry, ':') ? 0 : 96;
    for (unsigned bit = 0; bit < prefix && bit < 128; bit++)
        if ((first.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

static bool is_exempt(struct arena *arena, const char *host, uint16_t port)
{
    struct in6_addr address;
    bool literal = address_parse(host, &address);
    struct strings entries = text_split(arena, variable("no_proxy", "NO_PROXY"), ", \t");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        struct rule rule = {0};
        if (text_equal(entry, "*") || (literal && in_network(arena, entry, &address)) ||
            (!rule_parse(arena, entry + strspn(entry, "*."), &rule) && rule_covers(&rule, host) &&
             (!rule.port || rule.port == port)))
            return true;
    }
    return literal ? address_is_loopback(&address) : text_equal(host, "localhost");
}

static const char *credentials_header(struct arena *arena, const char *text, size_t length)
{
    char *plain = arena_alloc(arena, length + 2);
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        bool coded = text[i] == '%' && isxdigit((unsigned char)text[i + 1]) &&
                     isxdigit((unsigned char)text[i + 2]);
        plain[size++] =
            coded ? (char)strtol(arena_copy(arena, text + i + 1, 2), NULL, 16) : text[i];
        i += coded ? 2 : 0;
    }
    if (!memchr(text, ':', length))
        plain[size++] = ':';
    return arena_printf(arena, "Proxy-Authorization: Basic %s\r\n",
                        base64_encode(arena, plain, size));
}

int proxy_for(struct arena *arena, const char *host, uint16_t port, struct proxy *proxy)
{
    const char *url = port == PORT_HTTP ? variable("http_proxy", "HTTP_PROXY")
                                        : variable("https_proxy", "HTTPS_PROXY");
    if (!url || is_exempt(arena, host, port))
        return 0;
    url += strncasecmp(url, "http://", strlen("http://")) == 0 ? strlen("http://") : 0;
    const char *at = strrchr(url, '@'), *server = at ? at + 1 : url;
    struct rule rule = {0};
    if (strstr(url, "://") ||
        rule_parse(arena, arena_copy(arena, server, strcspn(server, "/")), &rule))
        return -EINVAL;
    const char *target = host_and_port(arena, host, port);
    *proxy = (struct proxy){
        rule.host, rule.port ? rule.port : PORT_HTTP,
        arena_printf(arena, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
                     at ? credentials_header(arena, url, (size_t)(at - url)) : "")};
    return 1;
}

int proxy_take_reply(int socket)
{
    char reply[PROXY_REPLY_MAX + 1];
    ssize_t size = recv(socket, reply, PROXY_REPLY_MAX, MSG_PEEK);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? 0 : -EPROTO;
    reply[size] = '\0';
    const char *end = strstr(reply, "\r\n\r\n");
    if (!end)
        return size < PROXY_REPLY_MAX ? 0 : -EPROTO;
    long status = text_after(reply, "HTTP/1.") ? strtol(reply + strlen("HTTP/1.x"), NULL, 10) : 0;
    if (status < 100 || status > 999 || recv(socket, reply, (size_t)(end - reply) + 4, 0) < 0)
        return -EPROTO;
    return (int)status;
}
