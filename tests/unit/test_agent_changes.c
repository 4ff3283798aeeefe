#include <string.h>

#include "changes.h"
#include "unit.h"

static const char rules_text[] = "{\"harmless\": [\"a\", \"b.*\", \"ui\"],"
                                 " \"dangerous\": [\"c\", \"a.*.c\", \"*Helper\"]}";

static struct json *parse(struct arena *arena, const char *text)
{
    struct json_error error = {0};
    struct json *root = json_parse(arena, text, strlen(text), &error);
    assert_non_null(root);
    return root;
}

static const char *written(struct arena *arena, const struct json *value)
{
    auto_buffer struct buffer out = {0};
    if (value)
        json_write(&out, value, 0);
    return arena_strdup(arena, buffer_text(&out));
}

static struct changes between(struct arena *arena, const char *before, const char *after)
{
    struct changes found = {0};
    assert_true(changes_find(arena, parse(arena, before), parse(arena, after), &found));
    return found;
}

static const char *random_object(struct arena *arena, uint64_t *seed, unsigned depth)
{
    static const char *const leaves[] = {"1", "2", "\"x\"", "null", "true", "[1]", "[1,2]"};
    struct strings members = {0};
    unsigned first = random_below(seed, 4);
    for (unsigned i = 0; i < 4; i++) {
        if (random_below(seed, 3) == 0)
            continue;
        const char *value = depth < 3 && random_below(seed, 2)
                                ? random_object(arena, seed, depth + 1)
                                : leaves[random_below(seed, 7)];
        strings_add(arena, &members,
                    arena_printf(arena, "\"%c\":%s", "abcd"[(first + i) % 4], value));
    }
    return arena_printf(arena, "{%s}", text_join(arena, strings_list(&members), ","));
}

TEST(stored_changes_turn_one_tree_into_the_other)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer stored = {0};
        const char *before = random_object(&arena, &seed, 0);
        const char *after = random_object(&arena, &seed, 0);
        struct changes found = between(&arena, before, after);
        changes_write(&stored, &found);
        found = changes_read(&arena, parse(&arena, stored.bytes));

        struct json *tree = parse(&arena, before);
        for (size_t i = 0; i < found.count; i++)
            assert_true(change_apply(&arena, tree, &found.items[i]));
        assert_int_equal(between(&arena, written(&arena, tree), after).count, 0);
    }
}

/* What the rules call dangerous, as text. An empty object counts as nothing. */
static const char *dangerous_part(struct arena *arena, const struct json *tree)
{
    const char *text = written(arena, json_get(tree, "c"));
    for (const char *const *key = LIST("a", "b", "c", "d"); *key; key++) {
        const char *part = written(arena, json_get(json_get(json_get(tree, "a"), *key), "c"));
        text = arena_printf(arena, "%s|%s", text, part);
    }
    return text;
}

TEST(harmless_changes_never_touch_a_dangerous_key)
{
    uint64_t seed = 2;
    size_t applied = 0;
    for (int round = 0; round < 4000; round++) {
        auto_arena struct arena arena = {0};
        const char *before = random_object(&arena, &seed, 0);
        struct changes found = between(&arena, before, random_object(&arena, &seed, 0));
        struct json *host = parse(&arena, round % 2 ? before : random_object(&arena, &seed, 0));
        const char *key = NULL, *guarded = dangerous_part(&arena, host);
        for (size_t i = 0; i < found.count; i++)
            if (change_judge(&arena, parse(&arena, rules_text), &found.items[i], &key) ==
                CHANGE_HARMLESS)
                applied += change_apply(&arena, host, &found.items[i]);
        assert_string_equal(dangerous_part(&arena, host), guarded);
    }
    assert_true(applied > 1000);
}

TEST(verdicts)
{
    static const struct {
        const char *before, *after, *key;
        enum verdict verdict;
    } cases[] = {
        {"{}", "{\"ui\":{\"theme\":1}}", "ui.theme", CHANGE_HARMLESS},
        {"{\"ui\":{\"theme\":1}}", "{}", "ui", CHANGE_HARMLESS},
        {"{}", "{\"ui.theme\":1}", "\"ui.theme\"", CHANGE_UNLISTED},
        {"{}", "{\"UI\":1}", "UI", CHANGE_UNLISTED},
        {"{\"b\":{\"x\":1}}", "{\"b\":1}", "b", CHANGE_UNLISTED},
        {"{}", "{\"c\":{}}", "c", CHANGE_UNLISTED},
        {"{\"c\":{}}", "{}", "c", CHANGE_UNLISTED},
        {"{\"c\":[1]}", "{\"c\":[]}", "c", CHANGE_DANGEROUS},
        {"{}", "{\"c\":{\"x\":{\"y\":1}}}", "c", CHANGE_DANGEROUS},
        {"{}", "{\"apiKeyHelper\":\"x\"}", "apiKeyHelper", CHANGE_DANGEROUS},
        {"{}", "{\"a\":{\"/p\":{\"c\":1}}}", "a.\"/p\".c", CHANGE_DANGEROUS},
        {"{\"a\":{\"x\":{\"c\":1}}}", "{}", "a", CHANGE_DANGEROUS},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct changes found = between(&arena, cases[i].before, cases[i].after);
        const char *key = NULL;
        assert_int_equal(found.count, 1);
        assert_int_equal(change_judge(&arena, parse(&arena, rules_text), found.items, &key),
                         cases[i].verdict);
        assert_string_equal(key, cases[i].key);
    }
}

TEST(the_hosts_change_wins)
{
    auto_arena struct arena arena = {0};
    struct changes found =
        between(&arena, "{\"a\":1,\"b\":1}", "{\"a\":2,\"b\":2,\"n\":{\"x\":1}}");
    struct json *host = parse(&arena, "{\"n\":{\"y\":1},\"a\":3,\"b\":1}");
    for (size_t i = 0; i < found.count; i++)
        change_apply(&arena, host, &found.items[i]);
    assert_string_equal(written(&arena, host), "{\"n\":{\"y\":1,\"x\":1},\"a\":3,\"b\":2}");
}

TEST(too_many_changes_are_refused)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer text = {0};
    for (int i = 0; i <= CHANGES_MAX; i++)
        buffer_printf(&text, "%c\"%d\":{}", i ? ',' : '{', i);
    buffer_add_text(&text, "}");
    struct changes found = {0};
    assert_false(changes_find(&arena, parse(&arena, "{}"), parse(&arena, text.bytes), &found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_changes_turn_one_tree_into_the_other),
        cmocka_unit_test(harmless_changes_never_touch_a_dangerous_key),
        cmocka_unit_test(verdicts),
        cmocka_unit_test(the_hosts_change_wins),
        cmocka_unit_test(too_many_changes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
