#include <string.h>

#include "helpers/cleanup.h"
#include "settings.h"
#include "unit.h"

/* The tree as JSON on one line, with ' for ". */
static const char *shown(struct arena *arena, const struct json *root)
{
    auto_buffer struct buffer out = {0};
    json_write(&out, root, 0);
    for (char *at = out.bytes; (at = strchr(at, '"'));)
        *at = '\'';
    return arena_strdup(arena, out.bytes);
}

/* Also checks that the tree survives being written. */
static void reads(const struct format *format, const char *text, const char *expected)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer written = {0};
    struct json root = {.type = JSON_OBJECT}, again = root;
    assert_null(format->read(&arena, text, &root));
    assert_string_equal(shown(&arena, &root), expected);
    format->write(&written, &root);
    assert_null(format->read(&arena, buffer_text(&written), &again));
    assert_string_equal(shown(&arena, &again), expected);
}

static void refuses(const struct format *format, const char *text)
{
    auto_arena struct arena arena = {0};
    assert_non_null(format->read(&arena, text, &(struct json){.type = JSON_OBJECT}));
}

TEST(toml_spells_one_table_in_many_ways)
{
    static const char *const spellings[] = {
        "[source.crates-io]\nreplace-with = \"m\"\n",
        "# note\r\n\r\n[ source . \"crates-io\" ] # x\r\n\treplace-with='m' # y\r\n",
        "source.crates-io.replace-with = \"\\u006d\"",
        "[source]\ncrates-io = { replace-with = '''m''' }",
        "[source.crates-io]\nreplace-with = \"\"\"\n\\\n   m\"\"\"",
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        reads(&format_toml, spellings[i], "{'source':{'crates-io':{'replace-with':'m'}}}");
    reads(&format_toml, "n = 1_0\n[[index]]\nurl = 'a'\ndefault = true\n[[index]]\nurl = 'b'",
          "{'n':1_0,'index':[{'url':'a','default':true},{'url':'b'}]}");
    reads(&format_toml, "a = [ # first\n  'x#y',\n  [2],\n]\n[t.'cfg(a = \"b\")']",
          "{'a':['x#y',[2]],'t':{'cfg(a = \\'b\\')':{}}}");
}

TEST(broken_or_deep_files_are_refused)
{
    static const char *const broken[] = {"a",
                                         "a =",
                                         "a = 'x",
                                         "a = 'x' b",
                                         "[a",
                                         "[[a]",
                                         "a = [1, , 2]",
                                         "a = {b}",
                                         "= 1",
                                         "a = \"\\q\"",
                                         "a = [[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]",
                                         "a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a = 1"};
    for (size_t i = 0; i < COUNT(broken); i++)
        refuses(&format_toml, broken[i]);
    refuses(&format_ini, "index-url = x");
    refuses(&format_xml, "<a><b></a>");
    refuses(&format_xml, "<a>");
    refuses(&format_xml, "<a><!-- </a>");
}

TEST(pip_and_npm_read_their_lines_differently)
{
    reads(&format_ini, "; c\r\n[global]\r\nIndex_URL: http://a/#b\r\nmore =\r\n  x\r\n  y\r\n",
          "{'global':{'index-url':'http://a/#b','more':'x y'}}");
    reads(&format_env, "# c\r\n@a:registry = http://a/ ; c\r\n  b=\"x y\"\r\nlone\r\n[s]\r\nc=1",
          "{'@a:registry':'http://a/','b':'x y','s':{'c':'1'}}");
}

TEST(maven_and_ruby_settings)
{
    reads(&format_xml,
          "<?xml version='1.0'?>\r\n<s xmlns='x'><!-- <m><u>no</u></m> --><e/>\r\n"
          "<m><u>\r\n a&amp;b </u></m><m><u><![CDATA[<&]]></u></m></s>\r\n",
          "{'s':{'m':{'u':'a&amp;b'},'m':{'u':'&lt;&amp;'}}}");
    reads(&format_yaml,
          "---\r\n:sources:\r\n  - 'http://a/' # c\r\n# c\r\n- http://b/\r\n"
          "M__HTTPS://X/: \"http://c\"\r\nflow: [d, \"e\"]",
          "{':sources':['http://a/','http://b/'],'M__HTTPS://X/':'http://c','flow':['d','e']}");
}

static bool keep_urls(const char *path, struct json *value, void *data)
{
    (void)value, (void)data;
    return text_equal(path, "index/url") || text_equal(path, "a|b");
}

TEST(filtering_leaves_nothing_empty)
{
    auto_arena struct arena arena = {0};
    struct json root = {.type = JSON_OBJECT};
    const char *text = "'a/b' = 1\na.b = 2\nindex = [{url = 'u', token = 't'}, {token = 't'}]";
    assert_null(format_toml.read(&arena, text, &root));
    settings_filter(&root, keep_urls, NULL);
    assert_string_equal(shown(&arena, &root), "{'a/b':1,'index':[{'url':'u'}]}");
}

TEST(scrubbing_removes_credentials_and_finds_hosts)
{
    static const char *const cases[][3] = {
        {"https://u:p@M.test/simple?token=t", "https://M.test/simple", "m.test"},
        {"sparse+https://token@m.test:8443/feed@Release/",
         "sparse+https://m.test:8443/feed@Release/", "m.test:8443"},
        {"https://u:p,|#@a.test,http://localhost|direct", "https://a.test,http://localhost|direct",
         "a.test localhost:80"},
        {"name=http://10.0.0.1/x https://b.test", "name=http://10.0.0.1/x https://b.test",
         "10.0.0.1:80 b.test"},
        {"ssh://git@a.test/x ssh://u:p@a.test file:///x",
         "ssh://git@a.test/x ssh://a.test file:///x", ""},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct strings rules = {0};
        assert_string_equal(settings_scrub(&arena, cases[i][0], &rules), cases[i][1]);
        assert_string_equal(text_join(&arena, rules.items, " "), cases[i][2]);
    }
    assert_null(settings_scrub(&arena, "https://u:pass/word@m.test/", &(struct strings){0}));
}

TEST(no_password_survives)
{
    static const char letters[] = "ab1:@,|?#%!$&+=;";
    uint64_t seed = 5;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        char noise[8] = {0};
        for (uint32_t i = 0, length = random_below(&seed, sizeof noise); i < length; i++)
            noise[i] = letters[random_below(&seed, sizeof letters - 1)];
        const char *text = arena_printf(&arena, "https://me:%sSECRET%s@m.test/x", noise, noise);
        assert_string_equal(settings_scrub(&arena, text, &(struct strings){0}), "https://m.test/x");
    }
}

TEST(any_toml_that_reads_is_written_faithfully)
{
    static const char *const pieces[] = {"a", "b", "a = ", "b=", ".",  "\n",    "[",     "]",
                                         "{", "}", ",",    "1",  "#c", "'x\"'", "[a]\n", "[[b]]\n"};
    uint64_t seed = 7;
    unsigned valid = 0;
    for (int round = 0; round < 100000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0}, first = {0}, second = {0};
        for (uint32_t left = 1 + random_below(&seed, 8); left > 0; left--)
            buffer_add_text(&text, pieces[random_below(&seed, COUNT(pieces))]);
        struct json root = {.type = JSON_OBJECT}, again = root;
        if (format_toml.read(&arena, text.bytes, &root) || !root.first)
            continue;
        valid++;
        format_toml.write(&first, &root);
        assert_null(format_toml.read(&arena, buffer_text(&first), &again));
        format_toml.write(&second, &again);
        assert_string_equal(buffer_text(&first), buffer_text(&second));
    }
    assert_true(valid > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toml_spells_one_table_in_many_ways),
        cmocka_unit_test(broken_or_deep_files_are_refused),
        cmocka_unit_test(pip_and_npm_read_their_lines_differently),
        cmocka_unit_test(maven_and_ruby_settings),
        cmocka_unit_test(filtering_leaves_nothing_empty),
        cmocka_unit_test(scrubbing_removes_credentials_and_finds_hosts),
        cmocka_unit_test(no_password_survives),
        cmocka_unit_test(any_toml_that_reads_is_written_faithfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
