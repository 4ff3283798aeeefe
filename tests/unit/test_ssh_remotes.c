#include "remotes.h"
#include "unit.h"

static const char *host_of(struct arena *arena, const char *url)
{
    struct endpoint host;
    return remote_parse(arena, url, &host) ? endpoint_text(arena, host) : "none";
}

TEST(urls_give_their_host)
{
    static const char *const cases[][2] = {
        {"git@example.com:a/b.git", "example.com:0"},
        {"work:22/b@c", "work:0"},
        {"work:/srv/b", "work:0"},
        {"git@[2001:db8::1]:b", "[2001:db8::1]:0"},
        {"ssh://example.com/a@b", "example.com:0"},
        {"git+ssh://a@b@example.com:2222/b", "example.com:2222"},
        {"ssh://git@[::1]:22/b", "[::1]:22"},
        {"https://example.com/b", "none"},
        {"ext::ssh example.com", "none"},
        {"./a:b", "none"},
        {"", "none"},
        {"ssh://-oProxyCommand=x/b", "none"},
        {"ssh://`id`.example.com/b", "none"},
        {"ssh://example.com:0/b", "none"},
        {"ssh://example.com:65536/b", "none"},
        {"ssh://[::1/b", "none"},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(host_of(&arena, cases[i][0]), cases[i][1]);
}

TEST(any_host_that_passes_is_a_harmless_argument_and_reads_back)
{
    static const char *const pieces[] = {"ssh://", "a", "b.c", "@", ":", "22", "/", "[",
                                         "]",      "-", "::1", " ", "$", "\n", "%"};
    uint64_t seed = 1;
    unsigned passed = 0;
    for (int round = 0; round < 20000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer url = {0};
        for (uint32_t count = random_below(&seed, 8); count > 0; count--)
            buffer_add_text(&url, pieces[random_below(&seed, COUNT(pieces))]);
        struct endpoint host, again;
        if (!remote_parse(&arena, buffer_text(&url), &host))
            continue;
        passed++;
        assert_true(host.host[0] && host.host[0] != '-' && !strpbrk(host.host, " $\n%/@[]"));
        host.port = 1 + random_below(&seed, UINT16_MAX);
        assert_true(endpoint_parse(&arena, endpoint_text(&arena, host), &again));
        assert_string_equal(again.host, host.host);
        assert_int_equal(again.port, host.port);
    }
    assert_true(passed > 100);
}

static struct remotes find(struct arena *arena, const char *text)
{
    struct git_config config = {0};
    assert_int_equal(git_config_parse(arena, text, strlen(text), &config, NULL), 0);
    return remotes_find(arena, &config);
}

TEST(urls_are_rewritten_as_git_does)
{
    auto_arena struct arena arena = {0};
    struct remotes remotes = find(&arena, "[url \"short:\"]\ninsteadOf = https://a/\n"
                                          "[url \"long:\"]\ninsteadOf = https://a/team/\n"
                                          "[url \"push:\"]\npushInsteadOf = https://b/\n"
                                          "[url \"https://c/\"]\ninsteadOf = c:\n"
                                          "[remote \"a\"]\nurl = https://a/team/x\nurl = long:y\n"
                                          "[remote \"b\"]\nurl = https://b/x\n"
                                          "[remote \"c\"]\nurl = c:x\npushurl = own:x\nurl\n");
    assert_int_equal(remotes.count, 3);
    assert_string_equal(remotes.hosts[0].host, "long");
    assert_string_equal(remotes.hosts[1].host, "push");
    assert_string_equal(remotes.hosts[2].host, "own");
    assert_false(remotes.cut);
}

TEST(hosts_are_capped)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer text = {0};
    for (int i = 0; i < 1000; i++)
        buffer_printf(&text, "[remote \"r\"]\nurl = host%d:x\n", i);
    struct remotes remotes = find(&arena, text.bytes);
    assert_int_equal(remotes.count, REMOTE_HOSTS_MAX);
    assert_true(remotes.cut);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_give_their_host),
        cmocka_unit_test(any_host_that_passes_is_a_harmless_argument_and_reads_back),
        cmocka_unit_test(urls_are_rewritten_as_git_does),
        cmocka_unit_test(hosts_are_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
