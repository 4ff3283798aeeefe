/* Judges a request, and puts the values into its headers. */
#include <string.h>

#include <openssl/evp.h>

#include "exchange.h"
#include "graphql.h"
#include "target.h"

enum { QUERY_MAX = 256 * 1024, SUGGESTED_PATH_MAX = 200 };

static const char *method_of(const struct exchange *exchange)
{
    return llhttp_method_name(exchange->request.parser.method);
}

static bool has_body(const struct message *request)
{
    return request->chunked || request->parser.content_length > 0;
}

/* The suggestion gets pasted into a shell, so the path must not end its quotes. */
static bool refuse_by_rule(struct exchange *exchange, const char *why)
{
    char *path = arena_strdup(&exchange->request.arena, exchange->path);
    for (char *at = path; (at = strpbrk(at, "'[")); at++)
        *at = '*';
    const char *more = "";
    if (strlen(path) > SUGGESTED_PATH_MAX) {
        path[SUGGESTED_PATH_MAX] = '\0';
        *strrchr(path, '/') = '\0';
        more = "/**";
    }
    return exchange_refuse(exchange, NOTICE_RULE, "%s; allow it with --allow-http '%s %s%s%s'", why,
                           method_of(exchange), exchange->site->authority, path, more);
}

/* These make some servers act on another method or path than the one that was judged. */
static const char *overriding_header(const struct fields *headers)
{
    static const char *const names[] = {"X-HTTP-Method-Override", "X-HTTP-Method",
                                        "X-Method-Override",      "X-Original-URL",
                                        "X-Rewrite-URL",          NULL};
    for (size_t i = 0; i < headers->count; i++) {
        auto_buffer struct buffer name = {0};
        buffer_add_text(&name, headers->items[i].name ? headers->items[i].name : "");
        swap_text(name.bytes, name.size, "_", "-");
        for (const char *const *known = names; *known; known++)
            if (strcasecmp(name.bytes, *known) == 0)
                return *known;
    }
    return NULL;
}

static bool judge_by_rules(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    const char *path = target_normalise(&request->arena, exchange->path);
    const char *header = overriding_header(&request->headers);
    uint8_t method = request->parser.method;
    if (!path)
        return exchange_refuse(exchange, NOTICE_MALFORMED,
                               "the path has a broken escape or a disguised \"..\"");
    exchange->path = path;
    if (header)
        return exchange_refuse(exchange, NOTICE_MALFORMED, "%s would get around the rules", header);
    /* A server that ignores such a body reads it as a further request. */
    if ((method == HTTP_GET || method == HTTP_HEAD) && has_body(request))
        return exchange_refuse(exchange, NOTICE_MALFORMED,
                               "under --allow-http, a GET or HEAD cannot have a body");
    if (target_allowed(exchange->site, method_of(exchange), path))
        return true;
    exchange->must_be_query = method == HTTP_POST && !strchr(request->line.bytes, '?') &&
                              !fields_get(&request->headers, "Content-Encoding") &&
                              target_allowed(exchange->site, "GRAPHQL", path);
    return exchange->must_be_query || refuse_by_rule(exchange, "no rule covers this request");
}

static bool judge(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    const char *target = buffer_text(&request->line);
    if (*target != '/' || strpbrk(target, "#\t") || request->parser.method == HTTP_CONNECT)
        return exchange_refuse(exchange, NOTICE_MALFORMED, "the request's target is not a path");
    exchange->path = arena_copy(&request->arena, target, strcspn(target, "?"));
    if (fields_count(&request->headers, "Host") != 1 ||
        !site_is(exchange->site, fields_get(&request->headers, "Host")))
        return exchange_refuse(exchange, NOTICE_HOST, "the request needs one Host header, for %s",
                               exchange->site->authority);
    if (fields_count(&request->headers, "Authorization") > 1)
        return exchange_refuse(exchange, NOTICE_MALFORMED,
                               "the request has more than one Authorization header");
    if (exchange->site->rule_count > 0 && !judge_by_rules(exchange))
        return false;
    return !exchange->server_fault ||
           exchange_refuse(exchange, NOTICE_UPSTREAM, "%s", exchange->server_fault);
}

/* After an upgrade to anything else, such as h2c, requests would pass unseen. */
static void settle_upgrade(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    const char *protocol = fields_get(&request->headers, "Upgrade");
    exchange->wants_websocket = protocol && strcasecmp(protocol, "websocket") == 0 &&
                                request->parser.method == HTTP_GET && !has_body(request);
    fields_remove(&request->headers, "Upgrade");
    if (exchange->wants_websocket)
        message_set(request, "Upgrade", "websocket");
}

/* Basic credentials, which are judged decoded. */
struct basic {
    char *encoded; /* within the header; NULL if there are none */
    char *decoded;
    size_t size;
};

static struct basic find_basic(struct message *request)
{
    char *value = fields_get(&request->headers, "Authorization");
    if (!value || strncasecmp(value, "Basic ", 6) != 0)
        return (struct basic){0};
    char *encoded = value + 6 + strspn(value + 6, " ");
    size_t length = strlen(encoded);
    char *decoded = arena_alloc(&request->arena, length + 1);
    int size = EVP_DecodeBlock((unsigned char *)decoded, (unsigned char *)encoded, (int)length);
    size -= text_ends(encoded, "=") + text_ends(encoded, "==");
    if (size <= 0 || (size_t)(size + 2) / 3 * 4 != length)
        return (struct basic){0};
    return (struct basic){encoded, decoded, (size_t)size};
}

static bool swap_basic(struct exchange *exchange, const struct basic *basic,
                       const struct secret *secret)
{
    if (!basic->encoded ||
        !swap_text(basic->decoded, basic->size, secret->placeholder, secret->value))
        return false;
    const char *before = arena_strdup(&exchange->request.arena, basic->encoded);
    EVP_EncodeBlock((unsigned char *)basic->encoded, (unsigned char *)basic->decoded,
                    (int)basic->size);
    scrubber_learn(&exchange->scrubber, basic->encoded, before);
    return true;
}

static bool insert_value(struct exchange *exchange, const struct basic *basic,
                         const struct secret *secret)
{
    const struct fields *headers = &exchange->request.headers;
    bool used = swap_basic(exchange, basic, secret);
    for (size_t i = 0; i < headers->count; i++) {
        char *value = headers->items[i].value;
        if (headers->items[i].name)
            used |= swap_text(value, strlen(value), secret->placeholder, secret->value);
    }
    return used;
}

static void insert_values(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    struct basic basic = find_basic(request);
    for (size_t i = 0; i < exchange->site->secret_count; i++) {
        const struct secret *secret = exchange->site->secrets[i];
        if (!secret->value || !insert_value(exchange, &basic, secret))
            continue;
        exchange->notify(exchange->context,
                         &(struct notice){.kind = NOTICE_USED, .secret = (uint32_t)i});
        /* An echo of the value can be found only in a response that is not compressed. */
        message_set(request, "Accept-Encoding", "identity");
        fields_remove(&request->headers, "Sec-WebSocket-Extensions");
    }
}

static void send_head(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    settle_upgrade(exchange);
    insert_values(exchange);
    buffer_printf(&exchange->to_server, "%s %s%s HTTP/1.%u\r\n", method_of(exchange),
                  exchange->path, strchrnul(request->line.bytes, '?'), request->parser.http_minor);
    fields_write(&request->headers, &exchange->to_server);
    exchange->asked = true;
}

static bool send_query(struct exchange *exchange)
{
    struct message *request = &exchange->request;
    auto_buffer struct buffer body = {0};
    if (!graphql_rewrite_query(&exchange->query, &body))
        return refuse_by_rule(exchange, "this is not a plain GraphQL query");
    fields_remove(&request->headers, "Transfer-Encoding");
    fields_remove(&request->headers, "Expect");
    message_set(request, "Content-Type", "application/json");
    message_set(request, "Content-Length", arena_printf(&request->arena, "%zu", body.size));
    send_head(exchange);
    buffer_add(&exchange->to_server, body.bytes, body.size);
    return true;
}

static bool on_head(struct exchange *exchange)
{
    if (!judge(exchange))
        return false;
    if (!exchange->must_be_query)
        send_head(exchange);
    else if (fields_get(&exchange->request.headers, "Expect"))
        buffer_add_text(&exchange->to_client, "HTTP/1.1 100 Continue\r\n\r\n");
    return true;
}

static bool on_body(struct exchange *exchange, const char *bytes, size_t size)
{
    if (!exchange->must_be_query)
        message_write_body(&exchange->request, bytes, size, &exchange->to_server);
    else if (exchange->query.size + size <= QUERY_MAX)
        buffer_add(&exchange->query, bytes, size);
    else
        return refuse_by_rule(exchange, "a GraphQL query is at most 256 KiB");
    return true;
}

static bool on_end(struct exchange *exchange)
{
    if (exchange->must_be_query)
        return send_query(exchange);
    message_write_end(&exchange->request, &exchange->to_server);
    return true;
}

const struct message_hooks request_hooks = {on_head, on_body, on_end};
