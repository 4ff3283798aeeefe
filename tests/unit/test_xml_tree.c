#include "unit.h"

#include <string.h>

#include "common/xml/xml_tree.h"
#include "helpers/text.h"

/* The tree as JSON with ' for ", or the refusal with its line. */
static const char *shown(struct arena *arena, const char *text)
{
    struct json_error error;
    const struct json *root = xml_tree(arena, text, strlen(text), &error);
    if (!root)
        return arena_printf(arena, "%u: %s", error.place.line, error.message);
    auto_buffer struct buffer out = {0};
    json_write(&out, root, 0);
    for (char *at = out.bytes; (at = strchr(at, '"'));)
        *at = '\'';
    return arena_strdup(arena, out.bytes);
}

TEST(elements_attributes_and_text)
{
    auto_arena struct arena arena = {0};
    assert_string_equal(
        shown(&arena, "\xef\xbb\xbf<?xml version='1.0'?>\r\n<s><!-- <m>no</m> --><e/>\r\n"
                      "<m k='1&lt;'/><m k='2'>\r\n a&amp;b </m><m>x<u><![CDATA[<&]]></u></m></s>"),
        "{'s':{'e':'','m':{'@k':'1<'},'m':'a&b','m':{'u':'<&'}}}");
    assert_string_equal(
        shown(&arena, "<!DOCTYPE a [<!ENTITY e SYSTEM 'file:///etc/passwd'>]><a>&e;</a>"),
        "{'a':''}");
}

TEST(broken_or_deep_text_is_refused)
{
    auto_arena struct arena arena = {0};
    assert_string_equal(shown(&arena, "<a>\n<b></a>"), "2: mismatched tag");
    assert_string_equal(shown(&arena, "<a>"), "1: no element found");
    auto_buffer struct buffer deep = {0};
    for (int i = 0; i < JSON_DEPTH_MAX; i++)
        buffer_add_text(&deep, "<a>");
    for (int i = 0; i < 1000; i++)
        buffer_add_text(&deep, "<b/>");
    assert_string_equal(shown(&arena, deep.bytes), "1: nested more than 32 levels deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_attributes_and_text),
        cmocka_unit_test(broken_or_deep_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
