#include "unit.h"

#include <string.h>

#include "common/yaml/yaml_tree.h"
#include "helpers/text.h"

static const char *refusal(struct arena *arena, const char *text)
{
    struct json_error error;
    assert_null(yaml_tree(arena, text, strlen(text), &error));
    return arena_printf(arena, "%u:%u: %s", error.place.line, error.place.column, error.message);
}

TEST(aliases_merges_and_doubled_keys_resolve)
{
    auto_arena struct arena arena = {0};
    struct json_error error;
    const char *text = "a: &a {x: 1, y: 2}\n"
                       "b: &b {x: 3, z: ~}\n"
                       "c: {y: own, <<: [*a, *b], q: first, q: 'null'}\n";
    const struct json *root = yaml_tree(&arena, text, strlen(text), &error);
    const struct json *merged = json_get(root, "c");
    assert_string_equal(json_string(json_get(merged, "x")), "1");
    assert_string_equal(json_string(json_get(merged, "y")), "own");
    assert_string_equal(json_string(json_get(merged, "q")), "null");
    assert_int_equal(json_get(merged, "z")->type, JSON_NULL);
    assert_int_equal(yaml_tree(&arena, "#\n", 2, &error)->type, JSON_NULL);
}

TEST(what_would_not_end_is_refused)
{
    auto_arena struct arena arena = {0};
    assert_string_equal(refusal(&arena, "a: &a [*a]"), "1:8: an alias without an anchor before it");
    char *deep = memset(arena_alloc(&arena, 100001), '[', 100000);
    assert_string_equal(refusal(&arena, deep), "1:34: nested more than 32 levels deep");
    auto_buffer struct buffer doubling = {0};
    buffer_add_text(&doubling, "k0: &k0 x\n");
    for (int i = 1; i < 30; i++)
        buffer_printf(&doubling, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
    assert_non_null(strstr(refusal(&arena, doubling.bytes), "more than 1,000,000 values"));
}

static void generate(struct buffer *out, uint64_t *seed, unsigned depth)
{
    static const char *const scalars[] = {"true", "null", "\"true\"", "\"a: b # c\"",
                                          "\"\\n\\\"\""};
    uint32_t kind = random_below(seed, depth < 6 ? 3 : 1);
    if (kind == 0) {
        buffer_add_text(out, scalars[random_below(seed, 5)]);
        return;
    }
    buffer_add_text(out, kind == 1 ? "[" : "{\"key\":");
    for (uint32_t left = kind == 1 ? random_below(seed, 4) : 1; left > 0; left--) {
        generate(out, seed, depth + 1);
        buffer_add_text(out, left > 1 ? "," : "");
    }
    buffer_add_text(out, kind == 1 ? "]" : "}");
}

static void assert_same(const struct json *a, const struct json *b)
{
    for (; a && b; a = a->next, b = b->next) {
        assert_int_equal(a->type, b->type);
        assert_true(a->key == b->key || text_equal(a->key, b->key));
        assert_true(a->text == b->text || text_equal(a->text, b->text));
        assert_same(a->first, b->first);
    }
    assert_ptr_equal(a, b);
}

TEST(json_is_read_as_the_json_reader_reads_it)
{
    uint64_t seed = 11;
    for (int round = 0; round < 1000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0};
        struct json_error error;
        generate(&text, &seed, 0);
        const struct json *tree = yaml_tree(&arena, text.bytes, text.size, &error);
        assert_non_null(tree);
        assert_same(tree, json_parse(&arena, text.bytes, text.size, &error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aliases_merges_and_doubled_keys_resolve),
        cmocka_unit_test(what_would_not_end_is_refused),
        cmocka_unit_test(json_is_read_as_the_json_reader_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
