#include "unit.h"

#include "ai_jail_host.h"

static const char *repeated(struct arena *arena, const char *piece, size_t count)
{
    char *text = arena_alloc(arena, strlen(piece) * count + 1);
    for (char *end = text; count-- > 0;)
        end = stpcpy(end, piece);
    return text;
}

static const char *problem(struct arena *arena, const char *text)
{
    struct json_error error = {0};
    return toml_tree(arena, text, strlen(text), &error) ? "none" : error.message;
}

TEST(depth_is_limited_however_it_is_spelt)
{
    auto_arena struct arena arena = {0};
    const char *forms[][4] = {
        {"a", ".a", "=1", ""}, {"[", "'a.' . ", "a]", ""}, {"a", ".\"\\\"\"", "=1", ""},
        {"a=", "[", "1", "]"}, {"a=", "{a=", "1", "}"},    {"x='''\n'''\na", "\t.b", "=1", ""},
    };
    const size_t depths[] = {30, 33, 100000};
    for (size_t i = 0; i < COUNT(forms); i++) {
        for (size_t k = 0; k < COUNT(depths); k++) {
            const char *text = arena_printf(&arena, "%s%s%s%s", forms[i][0],
                                            repeated(&arena, forms[i][1], depths[k]), forms[i][2],
                                            repeated(&arena, forms[i][3], depths[k]));
            assert_string_equal(problem(&arena, text),
                                k == 0 ? "none" : "nested more than 32 levels deep");
        }
    }
}

TEST(many_dots_in_values_and_comments_are_not_depth)
{
    auto_arena struct arena arena = {0};
    const char *text = arena_printf(&arena, "# %s\nmask = [%s]", repeated(&arena, ".", 80),
                                    repeated(&arena, "\".env.*\", '*.tar.gz',", 5000));
    assert_string_equal(problem(&arena, text), "none");
}

TEST(size_is_limited)
{
    auto_arena struct arena arena = {0};
    assert_string_equal(problem(&arena, repeated(&arena, "\n", TOML_SIZE_MAX)), "none");
    assert_string_equal(problem(&arena, repeated(&arena, "\n", TOML_SIZE_MAX + 1)),
                        "larger than 1 MiB");
}

TEST(every_setting_keeps_its_value_and_its_line)
{
    static const char *const settings[][3] = {
        {"no_gpu = false", "gpu", "true"},
        {"no_seccomp=true", "seccomp", "false"},
        {"'network' = false # off", "network", "false"},
        {"mask = ['a\\b', \"\\u00e9\\n\"]", "mask", "[\"a\\\\b\",\"é\\u000a\"]"},
        {"forward_ports = [8_080, 0x50,]", "forward-port", "[8080,80]"},
        {"secret_hosts = { B = 'b', A = 'a' }", "secret", "{\"B\":\"b\",\"A\":\"a\"}"},
        {"claude_dir = '~/c'", "claude-dir", "\"~/c\""},
    };
    uint64_t seed = 3;
    for (int round = 0; round < 300; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0};
        const char *end = random_below(&seed, 2) ? "\n" : "\r\n";
        unsigned lines[COUNT(settings)], line = 1, first = random_below(&seed, COUNT(settings));
        buffer_add_text(&text, random_below(&seed, 2) ? "\xef\xbb\xbf" : "");
        for (size_t step = 0; step < COUNT(settings); step++) {
            size_t i = (first + step * 3) % COUNT(settings);
            for (uint32_t gap = random_below(&seed, 3); gap > 0; gap--, line++)
                buffer_printf(&text, "%s%s", gap == 1 ? "# ssh = true" : "", end);
            buffer_printf(&text, "%*s%s%s", (int)random_below(&seed, 4), "", settings[i][0], end);
            lines[i] = line++;
        }
        struct json_error error;
        const char *policy = translated(&arena, text.bytes, text.size, false);
        assert_non_null(policy);
        const struct json *root = json_parse(&arena, policy, strlen(policy), &error);
        for (size_t i = 0; i < COUNT(settings); i++) {
            auto_buffer struct buffer got = {0}, expected = {0};
            const struct json *value = json_get(root, settings[i][1]);
            assert_int_equal(value ? value->key_place.line : 0, lines[i]);
            json_write(&got, value, 0);
            json_write(&expected,
                       json_parse(&arena, settings[i][2], strlen(settings[i][2]), &error), 0);
            assert_string_equal(got.bytes, expected.bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_is_limited_however_it_is_spelt),
        cmocka_unit_test(many_dots_in_values_and_comments_are_not_depth),
        cmocka_unit_test(size_is_limited),
        cmocka_unit_test(every_setting_keeps_its_value_and_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
