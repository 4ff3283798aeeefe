/* The input is a byte that picks the site and the size of each read, what a client sends, 0xff, and
 * what the server answers. */
#include <stdlib.h>
#include <string.h>

#include "exchange.h"
#include "fuzz.h"

#define VALUE "tok_realvalue1"
#define PLACEHOLDER "tok_standin234"
#define OTHER_VALUE "elsewhere-only"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool holds(const struct buffer *bytes, const char *text)
{
    return memmem(buffer_text(bytes), bytes->size, text, strlen(text));
}

static void hear(void *context, struct notice *notice)
{
    *(size_t *)context += notice->kind != NOTICE_USED;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void play(struct exchange *exchange, const char *input, size_t size, size_t step)
{
    const char *divider = memchr(input, 0xff, size), *end = input + size;
    const char *client_end = divider ? divider : end, *server = divider ? divider + 1 : end;
    while (!exchange->ended) {
        size_t taken = exchange_from_client(exchange, input, least(step, client_end - input));
        input += taken;
        if (taken > 0)
            continue;
        if (server == end)
            break;
        size_t part = least(step, end - server);
        exchange_from_server(exchange, server, part);
        server += part;
    }
    exchange_server_closed(exchange);
}

/* What was sent on must be allowed requests alone, which a second reading takes as they are. */
static void read_again(const struct site *site, const struct buffer *sent)
{
    static const char answer[] = "HTTP/1.1 204 No Content\r\n\r\n";
    size_t refusals = 0;
    struct exchange again = {.site = site, .notify = hear, .context = &refusals};
    exchange_start(&again);
    for (size_t at = 0; at < sent->size && !again.ended;) {
        at += exchange_from_client(&again, sent->bytes + at, sent->size - at);
        if (again.request.complete)
            exchange_from_server(&again, answer, strlen(answer));
    }
    require(refusals == 0);
    exchange_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Writing out can triple a head's length, which must stay within the limit. */
    if (size == 0 || size > REQUEST_HEAD_MAX / 4)
        return 0;
    auto_arena struct arena arena = {0};
    struct sites sites = {0};
    require(!sites_parse(&arena, LIST("KEY=a.test,b.test", "OTHER=c.test"),
                         LIST("GET,PUT b.test/open/**", "GRAPHQL b.test/graphql"), &sites));
    *sites.secrets[0] = (struct secret){"KEY", VALUE, PLACEHOLDER};
    *sites.secrets[1] = (struct secret){"OTHER", OTHER_VALUE, "other-stand-in"};

    size_t refusals = 0;
    struct exchange exchange = {
        .site = &sites.items[data[0] & 1], .notify = hear, .context = &refusals};
    exchange_start(&exchange);
    play(&exchange, (const char *)data + 1, size - 1, data[0] < 0x40 ? data[0] / 2U + 1 : size);
    require(refusals <= 1);
    /* A refusal quotes the client's own path, and a frame's head can be made to spell anything. */
    require(refusals > 0 || exchange.is_websocket || !holds(&exchange.to_client, VALUE));
    require(!holds(&exchange.to_server, OTHER_VALUE) || memmem(data, size, "else", 4));
    if (!exchange.is_websocket)
        read_again(exchange.site, &exchange.to_server);
    exchange_free(&exchange);
    return 0;
}
