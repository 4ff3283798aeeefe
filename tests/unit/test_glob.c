#include <fnmatch.h>

#include "helpers/cleanup.h"
#include "helpers/glob.h"
#include "helpers/text.h"
#include "unit.h"

TEST(examples)
{
    static const struct {
        const char *pattern, *path;
        bool matches;
    } cases[] = {
        {"*.pem", ".a.pem", true},   {"*.pem", "src/a.pem", false}, {"a?b", "a/b", false},
        {"**/*.pem", "a.pem", true}, {"a/**", "a", true},           {"a/**/b", "a/x/y/b", true},
        {"a**b", "a/b", false},      {"[!a]", "b", true},           {"\\*", "a", false},
        {"/a/*", "/a/b", true},      {"a", "a/b", false},           {"A", "a", false},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        if (glob_match(cases[i].pattern, cases[i].path) != cases[i].matches)
            fail_msg("%s on %s", cases[i].pattern, cases[i].path);
}

/* The definition, which takes exponential time. */
static bool matches_slowly(const char *const *pattern, const char *const *path)
{
    if (text_equal(*pattern, "**"))
        return matches_slowly(pattern + 1, path) || (*path && matches_slowly(pattern, path + 1));
    if (!*pattern || !*path)
        return !*pattern && !*path;
    return fnmatch(*pattern, *path, 0) == 0 && matches_slowly(pattern + 1, path + 1);
}

static const char *const *some_of(struct arena *arena, uint64_t *seed, const char *const *names,
                                  uint32_t count)
{
    struct strings list = {0};
    for (uint32_t left = 1 + random_below(seed, 6); left > 0; left--)
        strings_add(arena, &list, names[random_below(seed, count)]);
    return list.items;
}

TEST(matching_agrees_with_the_definition)
{
    uint64_t seed = 1;
    unsigned matched = 0;
    for (int round = 0; round < 20000; round++) {
        auto_arena struct arena arena = {0};
        const char *const *pattern =
            some_of(&arena, &seed, LIST("**", "**", "*", "a", "b", "?b"), 6);
        const char *const *path = some_of(&arena, &seed, LIST("a", "b", ".b"), 3);
        bool matches = glob_match(text_join(&arena, pattern, "/"), text_join(&arena, path, "/"));
        assert_int_equal(matches, matches_slowly(pattern, path));
        matched += matches;
    }
    assert_in_range(matched, 2000, 18000);
}

TEST(a_quoted_path_matches_itself_alone)
{
    const char *const *parts = LIST("**", "*", "?", "[a]", "\\", "/", "a");
    uint64_t seed = 2;
    for (int round = 0; round < 10000; round++) {
        auto_arena struct arena arena = {0};
        const char *path = text_join(&arena, some_of(&arena, &seed, parts, 7), "");
        const char *other = text_join(&arena, some_of(&arena, &seed, parts, 7), "");
        assert_true(glob_match(glob_quote(&arena, path), path));
        assert_int_equal(glob_match(glob_quote(&arena, path), other), text_equal(path, other));
    }
}

TEST(a_pattern_that_would_take_the_definition_forever_ends)
{
    auto_arena struct arena arena = {0};
    const char *pattern = "b", *path = "a";
    for (int i = 0; i < 100; i++) {
        pattern = arena_printf(&arena, "**/a/%s", pattern);
        path = arena_printf(&arena, "a/a/%s", path);
    }
    assert_false(glob_match(pattern, path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples),
        cmocka_unit_test(matching_agrees_with_the_definition),
        cmocka_unit_test(a_quoted_path_matches_itself_alone),
        cmocka_unit_test(a_pattern_that_would_take_the_definition_forever_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
