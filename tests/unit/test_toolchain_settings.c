#include <string.h>

#include "helpers/cleanup.h"
#include "settings.h"
#include "toolchain_readers.h"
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
static void reads(const char *format, const char *text, const char *expected)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer written = {0};
    const struct json *root = read_as(&arena, format, text);
    assert_non_null(root);
    assert_string_equal(shown(&arena, root), expected);
    format_named(format)->write(&written, root);
    root = read_as(&arena, format, buffer_text(&written));
    assert_non_null(root);
    assert_string_equal(shown(&arena, root), expected);
}

TEST(toml_is_written_as_it_was_meant)
{
    reads("toml", "[source]\ncrates-io = { replace-with = '''m''' }",
          "{'source':{'crates-io':{'replace-with':'m'}}}");
    reads("toml",
          "n = 1_0\nf = 1.5\nd = 2025-01-02\n[[index]]\nurl = 'a'\ndefault = true\n[[index]]",
          "{'n':10,'f':1.5,'d':'2025-01-02','index':[{'url':'a','default':true},{}]}");
    reads("toml", "a = [ # first\n  'x#y',\n  [2],\n]\n[t.'cfg(a = \"b\")']",
          "{'a':['x#y',[2]],'t':{'cfg(a = \\'b\\')':{}}}");
}

TEST(pip_npm_and_yarn_read_their_lines_differently)
{
    reads("ini", "; c\r\n[global]\r\nIndex_URL: http://a/#b\r\nmore =\r\n  x\r\n  y\r\n",
          "{'global':{'index-url':'http://a/#b','more':'x y'}}");
    reads("env",
          "# c\r\n@a:registry = http://a/ ; c\r\n  b=\"x y\"\r\nlone\r\nl[]=1\nl[]=2\n[s]\r\nc=1",
          "{'@a:registry':'http://a/','b':'x y','lone':'true','l':['1','2'],'s':{'c':'1'}}");
    reads("yarnrc",
          "# c\r\n\r\nregistry \"http://a/\"\r\n\"@a:registry\"\t\"b c\"\nignore-scripts true",
          "{'registry':'http://a/','@a:registry':'b c','ignore-scripts':'true'}");
}

TEST(xml_and_yaml_are_written_as_they_were_meant)
{
    reads("xml", "<s><clear/><add key='a\"' value='&lt;'/><m><u> a&amp;b </u></m></s>",
          "{'s':{'clear':'','add':{'@key':'a\\'','@value':'<'},'m':{'u':'a&b'}}}");
    reads("yaml", "---\r\n:sources:\r\n  - 'http://a/' # c\r\n  - http://b/\r\n",
          "{':sources':['http://a/','http://b/']}");
    reads("yaml", "M__HTTPS://X/: {a: \"b: c\"}", "{'M__HTTPS://X/':{'a':'b: c'}}");
}

static void merges(const char *format, const char *weak, const char *strong, const char *expected)
{
    auto_arena struct arena arena = {0};
    struct json root = {.type = JSON_OBJECT};
    for (const char *const *text = LIST(weak, strong); *text; text++)
        settings_merge(&root, read_as(&arena, format, *text), format_named(format)->repeats);
    assert_string_equal(shown(&arena, &root), expected);
}

TEST(a_stronger_file_goes_over_a_weaker)
{
    merges("toml", "a = 1\nl = [1]\nt = {x = 1, y = 1}\nz = [1]", "l = [2]\nt.y = 2\nz = 2\nb = 2",
           "{'a':1,'l':[2,1],'t':{'x':1,'y':2},'z':2,'b':2}");
    merges("yaml", "a: weak", "a: first\na: last", "{'a':'last'}");
    merges("xml", "<s><m>1</m></s>", "<s><m>2</m></s>", "{'s':{'m':'1','m':'2'}}");
}

static bool keep_urls(const char *path, struct json *value, void *data)
{
    (void)value, (void)data;
    return text_equal(path, "index/url") || text_equal(path, "a|b");
}

TEST(filtering_leaves_nothing_empty)
{
    auto_arena struct arena arena = {0};
    const char *text = "'a/b' = 1\na.b = 2\nindex = [{url = 'u', token = 't'}, {token = 't'}]";
    struct json *root = read_as(&arena, "toml", text);
    settings_filter(root, keep_urls, NULL);
    assert_string_equal(shown(&arena, root), "{'a/b':1,'index':[{'url':'u'}]}");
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
        struct scrub scrub = {0};
        assert_string_equal(settings_scrub(&arena, cases[i][0], &scrub), cases[i][1]);
        assert_string_equal(text_join(&arena, scrub.rules.items, " "), cases[i][2]);
    }
    assert_null(settings_scrub(&arena, "https://u:pass/word@m.test/", &(struct scrub){0}));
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
        assert_string_equal(settings_scrub(&arena, text, &(struct scrub){0}), "https://m.test/x");
    }
}

TEST(any_toml_that_reads_is_written_faithfully)
{
    static const char *const pieces[] = {"a", "b", "a = ", "b=", ".",  "\n",    "[",     "]",
                                         "{", "}", ",",    "1",  "#c", "'x\"'", "[a]\n", "[[b]]\n"};
    uint64_t seed = 7;
    unsigned valid = 0;
    for (int round = 0; round < 20000; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0}, first = {0}, second = {0};
        for (uint32_t left = 1 + random_below(&seed, 8); left > 0; left--)
            buffer_add_text(&text, pieces[random_below(&seed, COUNT(pieces))]);
        const struct json *root = read_as(&arena, "toml", text.bytes);
        if (!json_first(root))
            continue;
        valid++;
        format_named("toml")->write(&first, root);
        root = read_as(&arena, "toml", first.bytes);
        assert_non_null(root);
        format_named("toml")->write(&second, root);
        assert_string_equal(buffer_text(&first), buffer_text(&second));
    }
    assert_true(valid > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toml_is_written_as_it_was_meant),
        cmocka_unit_test(pip_npm_and_yarn_read_their_lines_differently),
        cmocka_unit_test(xml_and_yaml_are_written_as_they_were_meant),
        cmocka_unit_test(a_stronger_file_goes_over_a_weaker),
        cmocka_unit_test(filtering_leaves_nothing_empty),
        cmocka_unit_test(scrubbing_removes_credentials_and_finds_hosts),
        cmocka_unit_test(no_password_survives),
        cmocka_unit_test(any_toml_that_reads_is_written_faithfully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
