#include "helpers/ssh_config.h"
#include "unit.h"

TEST(lines_split_as_in_ssh)
{
    static const char *const cases[][2] = {
        {"Include a b", "include|a|b"},
        {"\t INCLUDE = a # b", "include|a"},
        {"IdentityFile=\"~/my keys/a\"", "identityfile|~/my keys/a"},
        {"a 'b \"c' d\\ e f#g h\\i", "a|b \"c|d e|f#g|h\\i"},
        {"a \"unended", "a|unended"},
        {"  # Include a", ""},
        {"", ""},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct strings words = ssh_config_words(&arena, cases[i][0]);
        assert_string_equal(text_join(&arena, strings_list(&words), "|"), cases[i][1]);
    }
}

TEST(any_quoted_argument_reads_back)
{
    static const char alphabet[] = "aZ \t#='\"\\\xc3";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer line = {0};
        auto_buffer struct buffer argument = {0};
        buffer_add_text(&line, "Key \"");
        for (uint32_t count = random_below(&seed, 10); count > 0; count--) {
            char letter = alphabet[random_below(&seed, sizeof alphabet - 1)];
            buffer_printf(&line, "%s%c", strchr("\"\\", letter) ? "\\" : "", letter);
            buffer_add(&argument, &letter, 1);
        }
        buffer_add_text(&line, "\" last # comment");
        struct strings words = ssh_config_words(&arena, line.bytes);
        assert_int_equal(words.count, 3);
        assert_string_equal(words.items[1], buffer_text(&argument));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_split_as_in_ssh),
        cmocka_unit_test(any_quoted_argument_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
