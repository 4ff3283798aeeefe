/* The input is a byte that picks the site and the size of each read, what a client sends, 0xff, and
 * what the server answers. Either side speaks HTTP/2 if its bytes begin as that does. */
#include <string.h>

#include "../unit/http_bench.h"
#include "fuzz.h"

#define VALUE "tok_realvalue1"
#define OTHER_VALUE "elsewhere-only"
#define KEY "{\"name\":\"KEY\",\"placeholder\":\"tok_standin234\","

enum { HTTP_2_GREETING = 80 }; /* the bytes that precede a first request */

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool holds(const struct buffer *bytes, const char *text)
{
    return memmem(buffer_text(bytes), bytes->size, text, strlen(text));
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void start(struct bench *bench, uint8_t choice, bool client_speaks_2, bool server_speaks_2)
{
    bench_add(bench, KEY "\"anywhere\":true,\"hosts\":[\"a.test\",\"b.test\"]}", VALUE);
    bench_add(bench,
              "{\"name\":\"OTHER\",\"placeholder\":\"other-stand-in\",\"hosts\":[\"c.test\"]}",
              OTHER_VALUE);
    bench_add(bench,
              KEY "\"hosts\":[\"s.test\"],\"token-url\":\"s.test/"
                  "token\",\"refresh-placeholder\":\"refresh_1\","
                  "\"parameters\":[\"key\"],\"exchanges\":[\"* */auth\"],\"refuse\":[\"POST "
                  "*/keys\"],\"anonymous\":[\"GET "
                  "*/hello\"]}",
              VALUE);
    bench_add(bench,
              "{\"name\":\"AWS\",\"placeholder\":\"aws\",\"key-id-placeholder\":\"ID\",\"refuse-"
              "actions\":[\"Assume*\"],\"hosts\":["
              "\"s.test\"]}",
              "aws-secret");
    if (choice & 0x80)
        bench_open(bench, "{\"sealed\":true}", choice & 1 ? "unnamed.test" : "s.test",
                   client_speaks_2, server_speaks_2);
    else
        bench_open(bench, "{\"allowed\":[\"GET,PUT b.test/open/**\",\"GRAPHQL b.test/graphql\"]}",
                   choice & 1 ? "b.test" : "a.test", client_speaks_2, server_speaks_2);
}

static void play(struct bench *bench, const char *client, const char *client_end,
                 const char *server, const char *end, size_t step, bool client_speaks_2)
{
    const struct legs *legs = &bench->legs;
    while (!legs->client->ended) {
        size_t taken = bench_give(bench, legs->client, client, least(step, client_end - client));
        client += taken;
        /* A client of HTTP/2 never waits, so with an even step the server speaks in between. */
        bool between = step % 2 == 0 && legs->server->out.size > HTTP_2_GREETING;
        if (taken == 0 && server == end)
            break;
        if (taken == 0 || (between && client_speaks_2))
            server += bench_give(bench, legs->server, server, least(step, end - server));
    }
    if (step % 4 == 0) {
        legs->client->closed(legs->client);
        exchange_settle(&bench->exchange, legs);
    }
    legs->server->closed(legs->server);
    exchange_settle(&bench->exchange, legs);
}

/* What was sent on must be allowed requests alone, which a second reading takes as they are. */
static void read_again(uint8_t choice, const struct buffer *sent)
{
    static const char answer[] = "HTTP/1.1 204 No Content\r\n\r\n";
    struct bench again = {0};
    start(&again, choice, false, false);
    for (size_t at = 0; at < sent->size && !again.legs.client->ended;) {
        size_t taken = bench_give(&again, again.legs.client, sent->bytes + at, sent->size - at);
        at += taken;
        buffer_free(&again.legs.server->out);
        if (taken == 0)
            bench_give(&again, again.legs.server, answer, strlen(answer));
    }
    require(again.refusals == 0);
    bench_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Writing out can triple a head's length, which must stay within the limit. */
    if (size == 0 || size > REQUEST_HEAD_MAX / 4)
        return 0;
    const char *client = (const char *)data + 1, *end = (const char *)data + size;
    const char *divider = memchr(client, 0xff, size - 1), *server = divider ? divider + 1 : end;
    bool client_speaks_2 = size > 3 && memcmp(client, "PRI", 3) == 0;
    bool server_speaks_2 = server < end && *server == 0, sealed = data[0] & 0x80;
    struct bench bench = {0};
    start(&bench, data[0], client_speaks_2, server_speaks_2);
    play(&bench, client, divider ? divider : end, server, end,
         data[0] & 0x40 ? size : (data[0] & 0x3fU) / 2 + 1, client_speaks_2);

    const struct buffer *to_client = &bench.legs.client->out, *to_server = &bench.legs.server->out;
    /* A refusal quotes the client's own path, and a frame's head can be made to spell anything. */
    bool framed = memmem(data, size, " 101", 4) || memmem(data, size, "grpc", 4) || server_speaks_2;
    require(client_speaks_2 || bench.refusals <= 1);
    require(bench.refusals > 0 || framed || sealed || client_speaks_2 || !holds(to_client, VALUE));
    require(!holds(to_server, OTHER_VALUE) || memmem(data, size, "else", 4));
    /* No real value leaves at a host that nobody named, and HTTP/2 has methods that llhttp lacks.
     */
    require(!sealed || !(data[0] & 1) || !holds(to_server, VALUE) || memmem(data, size, "real", 4));
    if (!framed && !client_speaks_2 && (!sealed || data[0] & 1))
        read_again(data[0], to_server);
    /* A signature never shows its secret, and a refresh token goes only to a sealed host. */
    require(!holds(to_server, "aws-secret") || memmem(data, size, "secret", 6));
    require(!holds(to_client, "real-refresh") || memmem(data, size, "real", 4));
    bench_free(&bench);
    require(bench.keeper.gathered == 0 && !bench.exchange.refreshing);
    return 0;
}
