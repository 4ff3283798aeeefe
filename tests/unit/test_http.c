#include <string.h>

#include "http_bench.h"
#include "reading.h"
#include "target.h"
#include "unit.h"

#define VALUE "tok_realvalue1"
#define STANDIN "tok_standin234"
#define OPEN "Host: open.test\r\n"
#define RULED "Host: ruled.test\r\n"
#define GET "GET / HTTP/1.1\r\n" OPEN "\r\n"

#define auto_bench __attribute__((cleanup(bench_free)))

static void bench_start(struct bench *bench, bool ruled)
{
    bench_add(bench,
              "{\"name\":\"KEY\",\"anywhere\":true,\"placeholder\":\"" STANDIN "\","
              "\"hosts\":[\"open.test\",\"ruled.test\"]}",
              VALUE);
    bench_open(bench,
               "{\"allowed\":[\"get ruled.test/docs/**\",\"POST ruled.test/*/issues\","
               "\"GRAPHQL ruled.test/graphql\",\"PUT ruled.test/a%2fb\"]}",
               ruled ? "ruled.test" : "open.test", false, false);
}

static size_t ask(struct bench *bench, const char *text)
{
    return bench_give(bench, bench->legs.client, text, strlen(text));
}

static void answer(struct bench *bench, const char *text)
{
    bench_give(bench, bench->legs.server, text, strlen(text));
}

static void expect(struct buffer *out, const char *text)
{
    assert_string_equal(buffer_text(out), text);
    buffer_drop(out, out->size);
}

TEST(values_go_into_headers_alone)
{
    auto_bench struct bench bench = {0};
    bench_start(&bench, false);
    ask(&bench, "POST /?" STANDIN " HTTP/1.1\r\n" OPEN "Key:  a" STANDIN "b \r\nEmpty:\r\n"
                "content-length: 014\r\nAccept-Encoding: gzip\r\n\r\n" STANDIN);
    expect(&bench.legs.server->out,
           "POST /?" STANDIN " HTTP/1.1\r\n" OPEN "Key: a" VALUE "b\r\nEmpty: \r\n"
           "Content-Length: 14\r\nAccept-Encoding: identity\r\n\r\n" STANDIN);
}

TEST(unclear_requests_never_reach_the_server)
{
    static const struct {
        const char *status, *request;
    } cases[] = {
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "Content-Length: 1\r\nContent-Length: 2"},
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "Content-Length: +1"},
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "Transfer-Encoding: gzip, chunked"},
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "Transfer-Encoding:\r\nContent-Length: 1"},
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "Transfer-Encoding : chunked"},
        {"400", "POST /x/issues HTTP/1.0\r\n" RULED "Transfer-Encoding: chunked"},
        {"400", "POST /x/issues HTTP/1.1\r\n" RULED "x_http_method_override: DELETE"},
        {"400", "GET /docs HTTP/1.1\r\n" RULED "Content-Length: 9"},
        {"400", "GET /docs HTTP/1.1\r\n" RULED "A: b\rC: d"},
        {"400", "GET /docs HTTP/2.0\r\n" RULED "A: b"},
        {"400", "GET https://other.test/docs HTTP/1.1\r\n" RULED "A: b"},
        {"400", "CONNECT other.test:443 HTTP/1.1\r\n" RULED "A: b"},
        {"400", "GET /docs/..%2fadmin HTTP/1.1\r\n" RULED "A: b"},
        {"403", "GET /docs HTTP/1.1\r\n" RULED "Host: other.test"},
        {"403", "GET /docs HTTP/1.1\r\nHost: ruled.test:444"},
        {"403", "GET /docs HTTP/1.1\r\nA: b"},
        {"403", "GET /docs/%2e%2E/admin HTTP/1.1\r\n" RULED "A: b"},
        {"403", "POST /x%2Fy/issues HTTP/1.1\r\n" RULED "A: b"},
        {"403", "PUT /a/b HTTP/1.1\r\n" RULED "A: b"},
        {"403", "POST /graphql?query=x HTTP/1.1\r\n" RULED "Content-Length: 9"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        auto_bench struct bench bench = {0};
        bench_start(&bench, true);
        ask(&bench, arena_printf(&bench.arena, "%s\r\n\r\n", cases[i].request));
        const char *status = text_after(buffer_text(&bench.legs.client->out), "HTTP/1.1 ");
        if (!text_after(status, cases[i].status) || bench.legs.server->out.size > 0)
            fail_msg("%s gave %s", cases[i].request, status);
    }
}

TEST(the_path_that_was_judged_is_sent)
{
    auto_bench struct bench bench = {0};
    bench_start(&bench, true);
    ask(&bench, "PUT //x/../%61%2fb?q=/../ HTTP/1.1\r\n" RULED "Upgrade: h2c\r\n\r\n");
    expect(&bench.legs.server->out, "PUT /a%2Fb?q=/../ HTTP/1.1\r\n" RULED "\r\n");
}

TEST(a_suggested_rule_stays_within_its_quotes)
{
    auto_bench struct bench bench = {0};
    bench_start(&bench, true);
    ask(&bench, "GET /a';id;'[b HTTP/1.1\r\n" RULED "\r\n");
    assert_true(text_ends(bench.last.advice, " --allow-http 'GET ruled.test/a*;id;**b'"));
}

TEST(a_request_head_has_64_kib)
{
    for (int over = 0; over <= 1; over++) {
        auto_bench struct bench bench = {0};
        bench_start(&bench, false);
        int filler = REQUEST_HEAD_MAX - (int)strlen(GET "A: \r\n") + over;
        ask(&bench,
            arena_printf(&bench.arena, "GET / HTTP/1.1\r\n" OPEN "A: %0*d\r\n\r\n", filler, 0));
        assert_int_equal(bench.legs.server->out.size, over ? 0 : REQUEST_HEAD_MAX);
        assert_int_equal(bench.last.kind == NOTICE_TOO_LARGE, over);
    }
}

TEST(responses_without_a_body_keep_the_connection_in_step)
{
    static const char *const turns[][2] = {
        {"HEAD / HTTP/1.1\r\n" OPEN "\r\n",
         "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
        {GET, "HTTP/1.1 304 Same\r\nContent-Length: 7\r\n\r\n"},
        {GET, "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 204 \r\n\r\n"},
        {GET, "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nx"}};
    auto_bench struct bench bench = {0};
    bench_start(&bench, false);
    for (size_t i = 0; i < sizeof turns / sizeof *turns; i++) {
        assert_int_equal(ask(&bench, arena_printf(&bench.arena, "%s" GET, turns[i][0])),
                         strlen(turns[i][0]));
        expect(&bench.legs.server->out, turns[i][0]);
        answer(&bench, turns[i][1]);
        expect(&bench.legs.client->out, turns[i][1]);
    }
    answer(&bench, "HTTP/1.1 200 Unasked\r\n\r\n");
    expect(&bench.legs.client->out, "");
    assert_true(bench.legs.client->ended);
}

TEST(a_response_that_is_cut_shows_no_part_of_a_value)
{
    auto_bench struct bench bench = {0};
    bench_start(&bench, false);
    ask(&bench, GET);
    answer(&bench, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nkey: tok_realval");
    bench.legs.server->closed(bench.legs.server);
    exchange_settle(&bench.exchange, &bench.legs);
    expect(&bench.legs.client->out, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nkey: ");
}

TEST(what_is_held_back_does_not_tell_a_good_guess_from_a_bad_one)
{
    struct scrubber scrubber = {0};
    scrubber_learn(&scrubber, VALUE, STANDIN);
    for (const char *const *guess = LIST("a tok_real", "a tok_fake"); *guess; guess++) {
        auto_buffer struct buffer out = {0};
        scrubber_feed(&scrubber, *guess, strlen(*guess), false, &out);
        assert_string_equal(out.bytes, "a ");
        scrubber_feed(&scrubber, "\n", 1, false, &out);
        assert_int_equal(out.size, 11);
    }
    scrubber_free(&scrubber);
}

TEST(scrubbing_does_not_depend_on_where_the_stream_is_cut)
{
    static const char *const pieces[][2] = {
        {VALUE, STANDIN}, {"p@ss w0rd", "Xy12Ab34Z"}, {"tok_", "tok_"},
        {"p@ss", "p@ss"}, {"tok_real", "tok_real"},   {"\n", "\n"},
        {"t", "t"}};
    uint64_t seed = 6;
    for (int round = 0; round < 3000; round++) {
        auto_buffer struct buffer input = {0}, wanted = {0}, output = {0};
        for (uint32_t left = 1 + random_below(&seed, 12); left > 0; left--) {
            const char *const *piece = pieces[random_below(&seed, sizeof pieces / sizeof *pieces)];
            buffer_add_text(&input, piece[0]);
            buffer_add_text(&wanted, piece[1]);
        }
        struct scrubber scrubber = {0};
        scrubber_learn(&scrubber, pieces[1][0], pieces[1][1]);
        scrubber_learn(&scrubber, VALUE, STANDIN);
        for (size_t at = 0, size = 0; at < input.size; at += size) {
            size = 1 + random_below(&seed, 20);
            size = size < input.size - at ? size : input.size - at;
            scrubber_feed(&scrubber, input.bytes + at, size, at + size == input.size, &output);
        }
        scrubber_free(&scrubber);
        assert_string_equal(output.bytes, wanted.bytes);
    }
}

TEST(a_normalised_path_is_stable_and_never_climbs)
{
    static const char *const pieces[] = {"/",   "/",  ".", "..", "%2e", "%2F", "%5c",     "\\",
                                         "%25", "2e", ";", "a",  "%61", "%",   "\xc3\xa9"};
    uint64_t seed = 66;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        auto_arena struct arena arena = {0};
        const char *path = "/";
        for (uint32_t left = random_below(&seed, 9); left > 0; left--)
            path = arena_printf(&arena, "%s%s", path,
                                pieces[random_below(&seed, sizeof pieces / sizeof *pieces)]);
        const char *clean = target_normalise(&arena, path);
        if (!clean)
            continue;
        accepted++;
        assert_string_equal(target_normalise(&arena, clean), clean);
        for (const char *const *bad = LIST("//", "/./", "/../", "/..;", "/..%2F", "%2F../", "%2E",
                                           "%5C../", "/%252e%252e/", "\\");
             *bad; bad++)
            assert_null(strstr(clean, *bad));
    }
    assert_true(accepted > 10000);
}

static bool is_query(const char *json)
{
    auto_buffer struct buffer body = {0}, out = {0};
    buffer_add_text(&body, json);
    return reading_graphql_query(&body, &out);
}

TEST(only_plain_graphql_queries_pass)
{
    assert_true(is_query("{\"query\":\"{a{mutationType}}\",\"variables\":{\"q\":\"mutation\"}}"));
    for (const char *const *json = LIST(
             "{\"query\":\"mutation{a}\"}", "{\"query\":\"query A{a} \\u006dutation B{b}\"}",
             "{\"query\":\"{a}\\u0000mutation{b}\"}", "{\"query\":\"{a}\",\"query\":\"{b}\"}",
             "{\"query\":\"{a}\",\"id\":\"stored\"}", "[{\"query\":\"{a}\"}]", "query={a}", "");
         *json; json++)
        assert_false(is_query(*json));
}

static bool is_download(const char *json)
{
    auto_buffer struct buffer body = {0}, out = {0};
    buffer_add_text(&body, json);
    return reading_lfs_download(&body, &out);
}

TEST(only_lfs_downloads_pass)
{
    assert_true(is_download("{\"operation\":\"download\",\"objects\":[{\"oid\":\"a\"}]}"));
    for (const char *const *json =
             LIST("{\"operation\":\"upload\"}", "{\"operation\":\"download\\u0000\"}",
                  "{\"operation\":\"download\",\"Operation\":\"upload\"}", "{}", "");
         *json; json++)
        assert_false(is_download(*json));
}

TEST(an_enforced_rule_cannot_be_widened)
{
    for (int covered = 0; covered <= 1; covered++) {
        auto_bench struct bench bench = {0};
        bench_open(&bench,
                   "{\"allowed\":[\"* a.test/**\"],\"enforced\":[\"GET a.test/**\"],"
                   "\"contact\":\"the desk\"}",
                   "a.test", false, false);
        ask(&bench, arena_printf(&bench.arena, "%s / HTTP/1.1\r\nHost: a.test\r\n\r\n",
                                 covered ? "GET" : "DELETE"));
        assert_int_equal(bench.legs.server->out.size > 0, covered);
        assert_int_equal(text_ends(bench.last.advice, "ask the desk"), !covered);
    }
}

/* A request of HTTP/2 on stream 1, with literal fields: GET / at open.test, with the placeholder.
 */
#define PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
#define FIELDS "\x82\x87\x84\x01\x09open.test\0\3key\x0e" STANDIN

static void send_frame(struct bench *bench, struct leg *leg, const char head[static 2],
                       unsigned stream, const char *payload, size_t size)
{
    auto_buffer struct buffer frame = {0};
    buffer_add(
        &frame,
        (char[]){0, 0, (char)size, head[0], head[1], 0, 0, (char)(stream >> 8), (char)stream}, 9);
    buffer_add(&frame, payload, size);
    bench_give(bench, leg, frame.bytes, frame.size);
}

static void start_mixed(struct bench *bench, bool client_speaks_2)
{
    bench_add(bench,
              "{\"name\":\"KEY\",\"anywhere\":true,\"placeholder\":\"" STANDIN
              "\",\"hosts\":[\"open.test\"]}",
              VALUE);
    bench_open(bench, "{}", "open.test", client_speaks_2, !client_speaks_2);
    if (client_speaks_2)
        bench_give(bench, bench->legs.client, PREFACE, sizeof PREFACE - 1);
}

TEST(a_client_of_http_2_reaches_a_server_of_http_1)
{
    auto_bench struct bench bench = {0};
    start_mixed(&bench, true);
    send_frame(&bench, bench.legs.client, "\1\5", 1, FIELDS, sizeof FIELDS - 1);
    expect(&bench.legs.server->out, "GET / HTTP/1.1\r\nhost: open.test\r\nkey: " VALUE
                                    "\r\nAccept-Encoding: identity\r\n\r\n");
    answer(&bench,
           "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\ne\r\n" VALUE "\r\n0\r\n\r\n");
    const struct buffer *out = &bench.legs.client->out;
    assert_non_null(memmem(out->bytes, out->size, STANDIN, strlen(STANDIN)));
    assert_true(TAILQ_EMPTY(&bench.exchange.streams));
}

TEST(a_client_of_http_1_reaches_a_server_of_http_2)
{
    auto_bench struct bench bench = {0};
    start_mixed(&bench, false);
    ask(&bench, GET);
    send_frame(&bench, bench.legs.server, "\4", 0, "", 0);
    send_frame(&bench, bench.legs.server, "\1\4", 1, "\x88", 1);
    send_frame(&bench, bench.legs.server, "\0\1", 1, VALUE, strlen(VALUE));
    expect(&bench.legs.client->out,
           "HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\ne\r\n" STANDIN "\r\n0\r\n\r\n");
}

TEST(streams_and_resets_are_bounded)
{
    auto_bench struct bench open = {0}, reset = {0};
    for (struct bench *const *bench = (struct bench *[]){&open, &reset, NULL}; *bench; bench++) {
        bench_open(*bench, "{}", "open.test", true, true);
        bench_give(*bench, (*bench)->legs.client, PREFACE, sizeof PREFACE - 1);
    }
    unsigned count = 0;
    for (; count < 5000 && !reset.legs.client->ended; count++) {
        send_frame(&open, open.legs.client, "\1\5", 2 * count + 1, FIELDS, sizeof FIELDS - 1);
        send_frame(&reset, reset.legs.client, "\1\5", 2 * count + 1, FIELDS, sizeof FIELDS - 1);
        send_frame(&reset, reset.legs.client, "\3", 2 * count + 1, "\0\0\0\x08", 4);
    }
    assert_in_range(count, 900, 1001);
    size_t streams = 0;
    const struct stream *stream = NULL;
    EACH_STREAM (stream, &open.exchange)
        streams++;
    assert_int_equal(streams, 100);
}

TEST(resets_that_a_client_provokes_count_too)
{
    auto_bench struct bench bench = {0};
    start_mixed(&bench, true);
    static const char with_bad_field[] = FIELDS "\0\2te\1x";
    unsigned count = 0;
    for (; count < 5000 && !bench.legs.client->ended; count++)
        send_frame(&bench, bench.legs.client, "\1\5", 2 * count + 1, with_bad_field,
                   sizeof with_bad_field - 1);
    assert_in_range(count, 900, 1001);
}

static void start_sealed(struct bench *bench, bool speak_2)
{
    bench_add(bench,
              "{\"name\":\"KEY\",\"placeholder\":\"" STANDIN "\",\"hosts\":[\"open.test\"],"
              "\"token-url\":\"open.test/refresh\",\"refresh-placeholder\":\"r\","
              "\"refuse\":[\"POST */v1/keys\"],\"exchanges\":[\"* */token\"]}",
              VALUE);
    bench_open(bench, "{\"sealed\":true}", "open.test", speak_2, speak_2);
}

TEST(no_spelling_disguises_a_refused_call_or_an_exchange)
{
    static const struct {
        const char *line;
        enum notice_kind kind;
    } cases[] = {{"POST /v1/other", NOTICE_USED},
                 {"GET /token?scope=a", NOTICE_USED},
                 {"POST /v1/keys;a", NOTICE_NEW_KEY},
                 {"POST /v1/a%3F/../keys", NOTICE_NEW_KEY},
                 {"POST /v1/a%2Fb/../keys", NOTICE_NEW_KEY},
                 {"POST /v1/a%2Fb/../keys/x/..;", NOTICE_NEW_KEY},
                 {"GET /v1/keys?$%68ttpMethod=POST", NOTICE_NEW_KEY},
                 {"DELETE /token%3F/../v1/other", NOTICE_MALFORMED},
                 {"GET /token?client_secret=planted", NOTICE_FOREIGN}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        auto_bench struct bench bench = {0};
        start_sealed(&bench, false);
        ask(&bench, arena_printf(&bench.arena,
                                 "%s HTTP/1.1\r\n" OPEN "Authorization: Bearer " STANDIN "\r\n\r\n",
                                 cases[i].line));
        assert_int_equal(bench.last.kind, cases[i].kind);
        assert_int_equal(bench.legs.server->out.size > 0, cases[i].kind == NOTICE_USED);
    }
}

/* The supervisor answers a second question only once the refresh has ended. */
TEST(a_401_beside_a_refresh_does_not_wait_for_it)
{
    static const char call[] = "\x82\x87\x84\x01\x09open.test\x0f\x08\x0e" STANDIN;
    static const char refresh[] = "\x83\x87\x04\x08/refresh\x01\x09open.test";
    static const char body[] = "grant_type=refresh_token&refresh_token=r";
    for (int refreshing = 0; refreshing <= 1; refreshing++) {
        auto_bench struct bench bench = {0};
        start_sealed(&bench, true);
        bench_give(&bench, bench.legs.client, PREFACE, sizeof PREFACE - 1);
        send_frame(&bench, bench.legs.client, "\1\5", 1, call, sizeof call - 1);
        send_frame(&bench, bench.legs.client, "\1\4", 3, refresh, sizeof refresh - 1);
        send_frame(&bench, bench.legs.client, refreshing ? "\0\1" : "\0", 3, body, sizeof body - 1);
        assert_int_equal(bench.exchange.refreshing != NULL, refreshing);
        send_frame(&bench, bench.legs.server, "\4", 0, "", 0);
        send_frame(&bench, bench.legs.server, "\1\5", 1, "\x08\003401", 5);
        assert_int_equal(bench.questions, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_go_into_headers_alone),
        cmocka_unit_test(unclear_requests_never_reach_the_server),
        cmocka_unit_test(the_path_that_was_judged_is_sent),
        cmocka_unit_test(a_suggested_rule_stays_within_its_quotes),
        cmocka_unit_test(a_request_head_has_64_kib),
        cmocka_unit_test(responses_without_a_body_keep_the_connection_in_step),
        cmocka_unit_test(a_response_that_is_cut_shows_no_part_of_a_value),
        cmocka_unit_test(what_is_held_back_does_not_tell_a_good_guess_from_a_bad_one),
        cmocka_unit_test(scrubbing_does_not_depend_on_where_the_stream_is_cut),
        cmocka_unit_test(a_normalised_path_is_stable_and_never_climbs),
        cmocka_unit_test(only_plain_graphql_queries_pass),
        cmocka_unit_test(only_lfs_downloads_pass),
        cmocka_unit_test(an_enforced_rule_cannot_be_widened),
        cmocka_unit_test(a_client_of_http_2_reaches_a_server_of_http_1),
        cmocka_unit_test(a_client_of_http_1_reaches_a_server_of_http_2),
        cmocka_unit_test(streams_and_resets_are_bounded),
        cmocka_unit_test(resets_that_a_client_provokes_count_too),
        cmocka_unit_test(no_spelling_disguises_a_refused_call_or_an_exchange),
        cmocka_unit_test(a_401_beside_a_refresh_does_not_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
