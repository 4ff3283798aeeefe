#include "request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "helpers/buffer.h"
#include "helpers/text.h"
#include "helpers/url.h"
#include "protocol.h"

/* A user name is refused: it can make one site's URL look like another's. */
static bool split_url(struct arena *arena, const char *text, struct url *url)
{
    bool secure = strncasecmp(text, "https://", strlen("https://")) == 0;
    if (!secure && strncasecmp(text, "http://", strlen("http://")) != 0)
        return false;
    const char *authority = strchr(text, ':') + strlen("://");
    size_t length = strcspn(authority, "/?#");
    char *host = url_rule(arena, text, true), *colon = host ? strrchr(host, ':') : NULL;
    if (!colon || memchr(authority, '@', length))
        return false;
    *colon = '\0';
    *url = (struct url){secure, list_has(LIST("localhost", "127.0.0.1"), host), host,
                        (uint16_t)strtoul(colon + 1, NULL, 10), authority + length};
    return true;
}

/* Openers are shell scripts, and some paste the URL between quotes in a command. Returns NULL for a
 * control character. */
static const char *encode(struct arena *arena, const char *bytes, size_t size)
{
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < ' ' || byte == 0x7f)
            return NULL;
        if (byte > 0x7f || strchr(" \"$'<>\\^`{|}", byte))
            buffer_printf(&text, "%%%02X", byte);
        else
            buffer_add(&text, &byte, 1);
    }
    return arena_copy(arena, text.bytes, text.size);
}

static const char *decode(struct arena *arena, const char *text)
{
    char *plain = arena_strdup(arena, text), *to = plain;
    while (*text) {
        if (text[0] == '%' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            *to++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 3;
        } else {
            *to++ = *text++;
        }
    }
    *to = '\0';
    return plain;
}

/* OAuth calls the parameter redirect_uri, and other logins have names of their own. */
static uint16_t callback_port(struct arena *arena, const char *rest)
{
    const char *query = rest + strcspn(rest, "?#");
    if (*query++ != '?')
        return 0;
    struct strings parameters =
        text_split(arena, arena_copy(arena, query, strcspn(query, "#")), "&");
    uint16_t port = 0;
    for (size_t i = 0; i < parameters.count; i++) {
        const char *value = strchr(parameters.items[i], '=');
        struct url url;
        if (!value || !split_url(arena, decode(arena, value + 1), &url) || !url.local)
            continue;
        if (port == 0 || text_after(parameters.items[i], "redirect_uri="))
            port = url.port;
    }
    return port;
}

const char *request_parse(struct arena *arena, const char *bytes, size_t size,
                          struct request *request)
{
    if (size > OPENER_URL_MAX)
        return arena_printf(arena, "the URL is longer than %d bytes", OPENER_URL_MAX);
    const char *text = encode(arena, bytes, size);
    struct url url;
    if (!text || !split_url(arena, text, &url))
        return "only http and https URLs, without a user name, open on the host";
    *request = (struct request){text, url, callback_port(arena, url.rest)};
    return NULL;
}
