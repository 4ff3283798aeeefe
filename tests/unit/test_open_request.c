#include <string.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "protocol.h"
#include "request.h"
#include "unit.h"

static struct request accepted(struct arena *arena, const char *text)
{
    struct request request = {0};
    assert_null(request_parse(arena, text, strlen(text), &request));
    return request;
}

TEST(only_web_urls_pass)
{
    static const char *const refused[] = {"",
                                          "README.md",
                                          "--help",
                                          "file:///etc/passwd",
                                          "javascript:alert(1)",
                                          "vscode://x/y",
                                          "example.com",
                                          "http://",
                                          "https:///x",
                                          " https://example.com",
                                          "https://a.test\n",
                                          "https://a.test/\x1b[2J",
                                          "https://a.test@b.test/",
                                          "https://a.test\\@b.test/",
                                          "https://a.test:0/",
                                          "https://a.test:65536/",
                                          "https://a b.test/",
                                          "socks5://a.test"};
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_non_null(
            request_parse(&arena, refused[i], strlen(refused[i]), &(struct request){0}));
    assert_non_null(request_parse(&arena, "https://a.test/\0x", 17, &(struct request){0}));
}

TEST(a_url_is_split_and_made_harmless)
{
    auto_arena struct arena arena = {0};
    struct request request = accepted(&arena, "HTTPS://Docs.Test:8443/a b/é?q=$(id)&r=`x`%20#'");
    assert_string_equal(request.text,
                        "HTTPS://Docs.Test:8443/a%20b/%C3%A9?q=%24(id)&r=%60x%60%20#%27");
    assert_string_equal(request.url.host, "docs.test");
    assert_int_equal(request.url.port, 8443);
    assert_true(request.url.secure && !request.url.local);
    assert_true(accepted(&arena, "http://[::1]:3000").url.local);
    assert_true(accepted(&arena, "http://0.0.0.0:3000/").url.local);
}

TEST(the_callback_is_a_local_url_in_the_query)
{
    static const struct {
        const char *query;
        uint16_t port;
    } cases[] = {
        {"?a=1&redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fdone&b=2", 1455},
        {"?callback=http://127.0.0.1:8085/", 8085},
        {"?redirect_uri=http%3a%2f%2f%5B%3A%3A1%5D%3a4000", 4000},
        {"?from=http://localhost:3000&redirect_uri=http://localhost:4000", 4000},
        {"?redirect_uri=http://localhost.evil.test:4000/", 0},
        {"?redirect_uri=http://localhost:4000@evil.test/", 0},
        {"#?redirect_uri=http://localhost:4000/", 0},
        {"?redirect_uri=%&%4&=", 0},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = arena_printf(&arena, "https://login.test/%s", cases[i].query);
        assert_int_equal(accepted(&arena, text).callback, cases[i].port);
    }
}

TEST(the_length_has_a_limit)
{
    auto_arena struct arena arena = {0};
    const char *text = arena_printf(&arena, "https://a.test/%0*d", OPENER_URL_MAX, 0);
    assert_null(request_parse(&arena, text, OPENER_URL_MAX, &(struct request){0}));
    assert_non_null(request_parse(&arena, text, OPENER_URL_MAX + 1, &(struct request){0}));
}

TEST(what_passes_is_one_plain_word_and_passes_again_unchanged)
{
    uint64_t seed = 3;
    unsigned passed = 0;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0};
        buffer_add_text(&text, round % 2 ? "https://a.test/" : "http://a");
        for (uint32_t left = random_below(&seed, 12); left > 0; left--)
            buffer_add(&text, &(char){(char)random_below(&seed, 256)}, 1);
        struct request request = {0};
        if (request_parse(&arena, text.bytes, text.size, &request))
            continue;
        passed++;
        for (const char *at = request.text; *at; at++)
            assert_true(*at > ' ' && *at < 0x7f && !strchr("\"'`$\\", *at));
        assert_string_equal(accepted(&arena, request.text).text, request.text);
    }
    assert_true(passed > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_web_urls_pass),
        cmocka_unit_test(a_url_is_split_and_made_harmless),
        cmocka_unit_test(the_callback_is_a_local_url_in_the_query),
        cmocka_unit_test(the_length_has_a_limit),
        cmocka_unit_test(what_passes_is_one_plain_word_and_passes_again_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
