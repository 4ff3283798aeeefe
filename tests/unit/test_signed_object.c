#include <string.h>

#include "helpers/buffer.h"
#include "object.h"
#include "unit.h"

#define HASH "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
#define PERSON "A B <a@example.com> 1700000000 +0100\n"
#define PEOPLE "author " PERSON "committer " PERSON
#define COMMIT "tree " HASH "\nparent " HASH "\n" PEOPLE "\n"
#define TAG "object " HASH "\ntype commit\ntag v1\ntagger " PERSON "\n"

static const char *kind(const char *text, size_t size)
{
    return object_kind((struct cursor){(const uint8_t *)text, size});
}

TEST(commits_and_tags_are_known)
{
    static const char *const commits[] = {
        COMMIT,
        COMMIT "message\n\nmore\n",
        "tree " HASH "0123456789abcdef01234567\n" PEOPLE "\nfirst\n",
        "tree " HASH "\n" PEOPLE "encoding ISO-8859-1\nmergetag object " HASH "\n \n v1\n\nm\n",
    };
    for (size_t i = 0; i < sizeof commits / sizeof *commits; i++)
        assert_string_equal(kind(commits[i], strlen(commits[i])), "commit");
    assert_string_equal(kind(TAG "one\n", strlen(TAG "one\n")), "tag");
}

TEST(nothing_else_is)
{
    static const char *const others[] = {
        "",
        "Dear bank,\n",
        "certificate version 0.1\npusher " PERSON "\n",
        "\n" COMMIT,
        "tree " HASH "0\n" PEOPLE "\n",
        "tree " HASH "\nparent main\n" PEOPLE "\n",
        "tree " HASH "\nauthor nobody\ncommitter " PERSON "\n",
        "tree " HASH "\n" PEOPLE "Format: 1.8\n\n",
        "object " HASH "\ntype commit\ntag v1\n\n",
    };
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_null(kind(others[i], strlen(others[i])));
    assert_null(kind(COMMIT "a\0b", sizeof(COMMIT "a\0b") - 1));
}

TEST(headers_count_only_when_whole_and_the_message_never_does)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        const char *headers = round % 2 ? COMMIT : TAG;
        auto_buffer struct buffer object = {0};
        buffer_add_text(&object, headers);
        for (uint32_t left = random_below(&seed, 40); left > 0; left--)
            buffer_printf(&object, "%c", 1 + (int)random_below(&seed, 255));
        assert_non_null(kind(object.bytes, object.size));
        assert_null(kind(object.bytes, random_below(&seed, (uint32_t)strlen(headers))));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commits_and_tags_are_known),
        cmocka_unit_test(nothing_else_is),
        cmocka_unit_test(headers_count_only_when_whole_and_the_message_never_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
