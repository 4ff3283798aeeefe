#include "helpers/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "helpers/text.h"

/* Leaves *rest after the scheme. 0 for a scheme that names no TCP service. */
static uint64_t usual_port(const char **rest)
{
    static const struct {
        const char *prefix;
        uint64_t port;
    } schemes[] = {{"https://", 443}, {"http://", 80}, {"socks5://", 1080}};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        if (text_after(*rest, schemes[i].prefix)) {
            *rest += strlen(schemes[i].prefix);
            return schemes[i].port;
        }
    }
    return strstr(*rest, "://") ? 0 : 443;
}

static bool is_host(struct arena *arena, const char *host)
{
    struct in6_addr address;
    size_t length = strlen(host);
    if (*host == '[')
        return text_ends(host, "]") &&
               inet_pton(AF_INET6, arena_copy(arena, host + 1, length - 2), &address) == 1;
    return isalnum((unsigned char)*host) &&
           strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-._") == length;
}

char *url_rule(struct arena *arena, const char *url, bool spell_port)
{
    char *lower = arena_strdup(arena, url);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *rest = lower;
    uint64_t usual = usual_port(&rest), port = usual;
    char *authority = arena_copy(arena, rest, strcspn(rest, "/?#"));
    const char *user_end = strrchr(authority, '@'), *host = user_end ? user_end + 1 : authority;
    char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        if (!text_number(colon + 1, 65535, &port))
            return NULL;
    }
    if (usual == 0 || port == 0 || !is_host(arena, host))
        return NULL;
    /* Each of these reaches this machine; k3d writes the first. */
    if (list_has(LIST("0.0.0.0", "[::]", "[::1]"), host))
        host = "localhost";
    struct in_addr address;
    bool named =
        *host != '[' && !text_equal(host, "localhost") && inet_pton(AF_INET, host, &address) != 1;
    if (named && !spell_port && port == usual && (port == 443 || port == 80))
        return arena_strdup(arena, host);
    return arena_printf(arena, "%s:%u", host, (unsigned)port);
}
