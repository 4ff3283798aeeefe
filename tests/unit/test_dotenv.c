#include <string.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "policy/dotenv.h"
#include "unit.h"

static const struct {
    const char *spelling, *value;
} values[] = {
    {"", ""},
    {"two words", "two words"},
    {"a#b=c", "a#b=c"},
    {"$HOME\\n", "$HOME\\n"},
    {"it's", "it's"},
    {"' a # \\n'", " a # \\n"},
    {"\"a\\n\\\"\\\\\\$\\q\"", "a\n\"\\$\\q"},
    {"\"one\r\ntwo\"", "one\ntwo"},
    {"\xc3\xa9", "\xc3\xa9"},
};

static const char *one_of(uint64_t *seed, const char *first, const char *second, const char *third)
{
    return LIST(first, second, third)[random_below(seed, 3)];
}

TEST(the_layout_of_a_file_changes_no_value)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer file = {0};
        struct strings expected = {0}, entries = {0};
        buffer_add_text(&file, one_of(&seed, "", "\xef\xbb\xbf", "# A='\n\n"));
        for (uint32_t left = random_below(&seed, 5); left > 0; left--) {
            const char *name = one_of(&seed, "A", "export", "_b.c-1");
            uint32_t value = random_below(&seed, COUNT(values));
            buffer_printf(&file, "%s%s", one_of(&seed, "", "\t", "export  "), name);
            buffer_printf(&file, "%s%s", one_of(&seed, "=", "= ", "=\t"), values[value].spelling);
            buffer_add_text(&file, one_of(&seed, "", " \t", " # it's"));
            buffer_add_text(&file, one_of(&seed, "\r\n", "\r", left > 1 ? "\n" : ""));
            strings_add(&arena, &expected,
                        arena_printf(&arena, "%s=%s", name, values[value].value));
        }
        assert_true(
            dotenv_parse(&arena, file.bytes, file.size, &entries, &(struct dotenv_error){0}));
        assert_string_equal(text_join(&arena, strings_list(&entries), "|"),
                            text_join(&arena, strings_list(&expected), "|"));
    }
}

TEST(an_error_gives_the_line_and_none_of_the_text)
{
    static const struct {
        const char *text, *cause;
        unsigned line;
    } cases[] = {
        {"hunter2", "NAME=VALUE", 1},
        {"A=1\r\n\r\n=hunter2", "NAME=VALUE", 3},
        {"1A=hunter2", "NAME=VALUE", 1},
        {"A='1\n2'\nB=\"hunter2\n\n", "never closed", 3},
        {"A='a'hunter2", "after the closing quote", 1},
    };
    auto_arena struct arena arena = {0};
    struct strings entries = {0};
    struct dotenv_error error;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_false(dotenv_parse(&arena, cases[i].text, strlen(cases[i].text), &entries, &error));
        assert_non_null(strstr(error.message, cases[i].cause));
        assert_null(strstr(error.message, "hunter2"));
        assert_int_equal(error.line, cases[i].line);
    }
    assert_false(dotenv_parse(&arena, "A\0=\0", 4, &entries, &error));
    assert_non_null(strstr(error.message, "UTF-16"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_of_a_file_changes_no_value),
        cmocka_unit_test(an_error_gives_the_line_and_none_of_the_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
