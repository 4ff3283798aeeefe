/* The INI reader, URL rules and base64 that the login plugins share. */
#include "unit.h"

#include <string.h>

#include "helpers/base64.h"
#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/ini.h"
#include "helpers/text.h"
#include "helpers/url.h"

TEST(base64_gives_the_standard_vectors)
{
    auto_arena struct arena arena = {0};
    const char *expected[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t size = 0; size < COUNT(expected); size++)
        assert_string_equal(base64_encode(&arena, "foobar", size), expected[size]);
    assert_string_equal(base64_encode(&arena, "\xfb\xff\xfe\0", 4), "+//+AA==");
}

TEST(a_url_gives_its_rule)
{
    auto_arena struct arena arena = {0};
    const char *cases[][2] = {
        {"https://Example.COM/v1/", "example.com"},
        {"HTTP://example.com:80?x=a:1", "example.com"},
        {"example.com", "example.com"},
        {"example.com:5000/team", "example.com:5000"},
        {"http://example.com:443", "example.com:443"},
        {"https://me:p@ss@example.com:6443/a@b", "example.com:6443"},
        {"https://10.0.0.1", "10.0.0.1:443"},
        {"http://localhost", "localhost:80"},
        {"https://0.0.0.0:6550", "localhost:6550"},
        {"https://[::1]:6443", "localhost:6443"},
        {"https://[fd00::1]/", "[fd00::1]:443"},
        {"socks5://proxy.example", "proxy.example:1080"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(url_rule(&arena, cases[i][0], false), cases[i][1]);
    assert_string_equal(url_rule(&arena, "https://example.com", true), "example.com:443");
    for (const char *const *bad = LIST("", "https://", "unix:///run/x", "https://a:0", "a:65536",
                                       "a:b", "https://[", "[]", "[x]:1", "a b", "*.example.com");
         *bad; bad++)
        assert_null(url_rule(&arena, *bad, false));
}

TEST(ini_reads_nested_values_and_names_a_bad_line)
{
    auto_arena struct arena arena = {0};
    struct ini ini = {0};
    assert_int_equal(ini_parse(&arena, "[a] ; x\nS3 =\n  b = c\n\n  d = e\nk: v=w # x\ne =", &ini),
                     0);
    assert_string_equal(ini_get(&ini, "a", "s3"), "\nb = c\nd = e");
    assert_string_equal(ini_get(&ini, "a", "k"), "v=w # x");
    assert_null(ini_get(&ini, "a", "e"));
    assert_null(ini_get(&ini, NULL, "k"));
    assert_int_equal(ini_parse(&arena, "k = v", &ini), 1);
    assert_int_equal(ini_parse(&arena, "[a]\r\n\r\nword\r\n", &ini), 3);
    assert_int_equal(ini_parse(&arena, "\n[a\n", &ini), 2);
}

static const char *any(uint64_t *seed, const char *const *list)
{
    uint32_t count = 1;
    while (list[count])
        count++;
    return list[random_below(seed, count)];
}

TEST(ini_values_survive_any_layout)
{
    uint64_t seed = 5;
    for (int round = 0; round < 500; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0};
        const char *end = any(&seed, LIST("\n", "\r\n", "\r")), *values[3][3];
        const char *indent = any(&seed, LIST("", "  ", "\t"));
        for (int section = 0; section < 3; section++) {
            buffer_printf(&text, "[s %d]%s", section, end);
            for (int key = 0; key < 3; key++) {
                values[section][key] = any(&seed, LIST("a", "a=b", "x:y/+", "[v]", "é #1"));
                buffer_printf(&text, "%s%s", any(&seed, LIST("", "# k0 = no", "  ; c", " ")), end);
                buffer_printf(&text, "%s%s%d%s%s%s%s", indent, any(&seed, LIST("k", "K")), key,
                              any(&seed, LIST("=", " = ", "\t: ")), values[section][key],
                              any(&seed, LIST("", " \t")), end);
            }
        }
        struct ini ini = {0};
        assert_int_equal(ini_parse(&arena, text.bytes, &ini), 0);
        for (int i = 0; i < 9; i++)
            assert_string_equal(ini_get(&ini, arena_printf(&arena, "s %d", i / 3),
                                        arena_printf(&arena, "k%d", i % 3)),
                                values[i / 3][i % 3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_gives_the_standard_vectors),
        cmocka_unit_test(a_url_gives_its_rule),
        cmocka_unit_test(ini_reads_nested_values_and_names_a_bad_line),
        cmocka_unit_test(ini_values_survive_any_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
