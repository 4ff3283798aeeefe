#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/json.h"
#include "helpers/text.h"
#include "unit.h"

static struct json *parsed(struct arena *arena, const char *text)
{
    struct json_error error;
    struct json *value = json_parse(arena, text, strlen(text), &error);
    if (!value)
        fail_msg("%s: %s", text, error.message);
    return value;
}

static void assert_reads_as(const char *text, const char *compact)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer out = {0};
    json_write(&out, parsed(&arena, text), 0);
    assert_string_equal(out.bytes, compact);
}

TEST(a_file_as_people_save_it_reads_as_the_clean_one)
{
    assert_reads_as("\xef\xbb\xbf// top\r\n{\"a\": [1, /* \"x */ -2.5e3,],\r\n\"b//\": null,}//",
                    "{\"a\":[1,-2.5e3],\"b//\":null}");
    assert_true(json_is_blank(" // a\n/* b */", 13));
    assert_false(json_is_blank("/* a", 4));
}

TEST(an_error_has_a_place_and_a_cause)
{
    static const struct {
        const char *text, *cause;
        unsigned line, column;
    } cases[] = {
        {"", "expected a value", 1, 1},
        {"[1 2]", "expected ','", 1, 4},
        {"[1,,2]", "expected a value", 1, 4},
        {"{\"a\":}", "expected a value", 1, 6},
        {"{\"a\" 1}", "expected ':'", 1, 6},
        {"{a: 1}", "double quotes", 1, 2},
        {"truex", "not a value", 1, 1},
        {"01", "not a value", 1, 1},
        {"1.", "not a value", 1, 1},
        {"{} {}", "after the end", 1, 4},
        {"{\"a\": 1,\n \"\\u0061\": 2}", "given twice", 2, 2},
        {"[\"\xc3\xa9\", \"\\q\"]", "invalid escape", 1, 7},
        {"\"\xe9\"", "not UTF-8", 1, 2},
        {"\"a\tb\"", "control character", 1, 3},
        {"[\n\"open\n]", "not closed", 2, 1},
        {"1 /* open", "not closed", 1, 3},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct json_error error;
        assert_null(json_parse(&arena, cases[i].text, strlen(cases[i].text), &error));
        if (!strstr(error.message, cases[i].cause) || error.place.line != cases[i].line ||
            error.place.column != cases[i].column)
            fail_msg("%s: %u:%u: %s", cases[i].text, error.place.line, error.place.column,
                     error.message);
    }
}

TEST(escapes_are_decoded)
{
    auto_arena struct arena arena = {0};
    assert_string_equal(parsed(&arena, "\"\\n\\/\\\\\\u00e9\\ud83d\\ude00\\udcff\\ud800\"")->text,
                        "\n/\\\xc3\xa9\xf0\x9f\x98\x80\xff\xef\xbf\xbd");
    assert_int_equal(parsed(&arena, "\"a\\u0000b\"")->length, 3);
}

TEST(nesting_has_a_limit)
{
    auto_arena struct arena arena = {0};
    char text[2 * (JSON_DEPTH_MAX + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    struct json_error error;
    assert_non_null(json_parse(&arena, text + 1, sizeof text - 2, &error));
    assert_null(json_parse(&arena, text, sizeof text, &error));
}

TEST(any_bytes_survive_as_a_string)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer out = {0};
        char bytes[16] = {0};
        for (uint32_t left = random_below(&seed, sizeof bytes); left > 0; left--)
            bytes[left - 1] = (char)(1 + random_below(&seed, 255));
        buffer_add_json(&out, bytes);
        assert_string_equal(json_string(parsed(&arena, out.bytes)), bytes);
    }
}

struct document {
    uint64_t seed;
    struct buffer clean, untidy;
};

static void add_token(struct document *document, const char *token)
{
    static const char *const gaps[] = {"", "", " ", "\r\n", "\t", " /* ]\" */", " // {,\n"};
    buffer_add_text(&document->clean, token);
    buffer_printf(&document->untidy, "%s%s", token,
                  gaps[random_below(&document->seed, COUNT(gaps))]);
}

static void add_value(struct document *document, unsigned depth)
{
    static const char *const scalars[] = {"null", "true", "-0.5E+2", "\"\"", "\"/*\\\"\\\\\""};
    static const char *const keys[] = {"\"a\"", "\"//\"", "\"\""};
    uint32_t kind = random_below(&document->seed, depth ? 3 : 1);
    if (kind == 0) {
        add_token(document, scalars[random_below(&document->seed, COUNT(scalars))]);
        return;
    }
    add_token(document, kind == 1 ? "[" : "{");
    for (uint32_t left = random_below(&document->seed, COUNT(keys) + 1); left-- > 0;) {
        if (kind == 2) {
            add_token(document, keys[left]);
            add_token(document, ":");
        }
        add_value(document, depth - 1);
        if (left)
            add_token(document, ",");
        else if (random_below(&document->seed, 2))
            buffer_add_text(&document->untidy, ",");
    }
    add_token(document, kind == 1 ? "]" : "}");
}

TEST(comments_and_commas_change_nothing_and_a_cut_document_is_refused)
{
    for (uint64_t round = 1; round <= 2000; round++) {
        auto_arena struct arena arena = {0};
        struct document document = {round * 0x9e3779b97f4a7c15U};
        add_value(&document, 4);
        assert_reads_as(document.untidy.bytes, document.clean.bytes);
        size_t cut = random_below(&document.seed, (uint32_t)document.clean.size);
        if (document.clean.bytes[0] != '-')
            assert_null(json_parse(&arena, document.clean.bytes, cut, &(struct json_error){0}));
        buffer_free(&document.clean);
        buffer_free(&document.untidy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_as_people_save_it_reads_as_the_clean_one),
        cmocka_unit_test(an_error_has_a_place_and_a_cause),
        cmocka_unit_test(escapes_are_decoded),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(any_bytes_survive_as_a_string),
        cmocka_unit_test(comments_and_commas_change_nothing_and_a_cut_document_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
