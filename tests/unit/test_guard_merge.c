/* Which git settings go back to the host, and how they meet the host's own changes. */
#include <string.h>

#include "common/git_merge.h"
#include "helpers/cleanup.h"
#include "unit.h"

static struct merge merged(struct arena *arena, const char *base, const char *changed,
                           const char *target)
{
    struct merge merge = {base, changed, target};
    assert_int_equal(merge_run(arena, &merge), 0);
    return merge;
}

static bool url_is_kept(const char *url)
{
    auto_arena struct arena arena = {0};
    const char *text = arena_printf(&arena, "[remote \"x\"]\nurl = \"%s\"\n", url);
    return merged(&arena, "", text, "").kept.count == 1;
}

TEST(only_ordinary_urls_are_kept)
{
    for (const char *const *url = LIST("https://example.com/a.git", "http://me:p%40@[::1]:8/a b",
                                       "git@example.com:a/b.git", "ssh://git@example.com:22/a",
                                       "git://example.com/a", "alias:~me/a");
         *url; url++)
        assert_true(url_is_kept(*url));
    for (const char *const *url =
             LIST("ext::sh -c x", "helper::https://example.com", "other://example.com/a", "/tmp/a",
                  "../a", "./a:b", "a", "", "file:///a", "ssh://-oProxyCommand=x/a", "-x:a",
                  "ssh://me@-x/a", "ssh://`x`example.com/a", "ssh://%2dx/a", "$(x)@example.com:a",
                  "example.com:-a", "https://example.com/%0Ahost=x", "https://example.com/\\nx",
                  "https:///a");
         *url; url++)
        if (url_is_kept(*url))
            fail_msg("kept %s", *url);
}

TEST(keys_that_run_or_redirect_are_dropped)
{
    for (const char *const *text = LIST(
             "[core]fsmonitor=x", "[CORE]HooksPath=x", "[core]sshCommand=x", "[core]worktree=/",
             "[core \"x\"]bare=x", "[alias]a=!x", "[include]path=x", "[filter \"a\"]clean=x",
             "[remote \"a\"]uploadpack=x", "[remote \"a\"]vcs=x", "[remote \"a\"]fetch=a:b",
             "[branch \"a\"]remote=folder", "[remote]pushDefault=folder", "[user]e=x",
             "[submodule \"a\"]update=!x", "[url \"ext::x\"]insteadOf=https:", "[remote \"a\"]url",
             "[credential]helper=x", "[branch \"a\"]mergeOptions=-sx", "name=x");
         *text; text++) {
        auto_arena struct arena arena = {0};
        struct merge merge = merged(&arena, "", *text, "");
        assert_int_equal(merge.dropped.count, 1);
        assert_string_equal(merge.result, "");
    }
}

TEST(the_hosts_layout_and_changes_stay)
{
    auto_arena struct arena arena = {0};
    const char *base = "[user]\n\tname = a\n\temail = a\n[branch \"old\"]\n\tmerge = m\n";
    const char *changed = "[user]\nname = b\nemail = b\n[branch \"new\"]\nmerge = m\nremote = .\n";
    const char *target = "# mine\n[user]\n  name = a\n  email = c ; mine\n"
                         "[branch \"old\"]\n\tmerge = m\n[alias]\n\tx = y\\";
    struct merge merge = merged(&arena, base, changed, target);
    assert_string_equal(merge.result, "# mine\n[user]\n\tname = b\n  email = c ; mine\n"
                                      "[alias]\n\tx = y\\\n\n"
                                      "[branch \"new\"]\n\tmerge = m\n\tremote = .\n");
    assert_string_equal(merge.conflicts.items[0], "user.email");
}

TEST(a_protective_key_cannot_be_removed)
{
    auto_arena struct arena arena = {0};
    const char *base = "[core]\n\thooksPath = /dev/null\n";
    struct merge merge = merged(&arena, base, "", base);
    assert_string_equal(merge.result, base);
    assert_string_equal(merge.dropped.items[0], "core.hookspath");
}

static const struct {
    const char *header, *name, *key;
    bool harmless;
} keys[] = {
    {"[user]", "name", "user.name", true},
    {"[User]", "Email", "user.email", true},
    {"[user]", "signingKey", "user.signingkey", false},
    {"[branch \"a\\\"]\"]", "merge", "branch.a\"].merge", true},
    {"[branch.b]", "description", "branch.b.description", true},
    {"[core]", "eol", "core.eol", true},
    {"[core]", "pager", "core.pager", false},
};

static const char *random_config(struct arena *arena, uint64_t *seed)
{
    static const char *const values[] = {"=a", " = b ; c", "=\"a\\n[core]pager=x\"", "=a\\\nb", ""};
    static const char *const gaps[] = {"\n\t", " ", "\r\n", "\n# note\n", ""};
    auto_buffer struct buffer text = {0};
    const char *header = NULL;
    for (uint32_t count = random_below(seed, 6); count > 0; count--) {
        uint32_t key = random_below(seed, COUNT(keys));
        if (!text_equal(header, keys[key].header))
            buffer_add_text(&text, header = keys[key].header);
        buffer_printf(&text, "%s%s%s%s", gaps[random_below(seed, COUNT(gaps))], keys[key].name,
                      values[random_below(seed, COUNT(values))],
                      count > 1 || random_below(seed, 2) ? "\n" : "");
    }
    return arena_strdup(arena, buffer_text(&text));
}

static const char *values_of(struct arena *arena, const char *text, const char *key)
{
    struct git_config config = {0};
    assert_int_equal(git_config_parse(arena, text, strlen(text), &config, NULL), 0);
    const char *all = "";
    for (size_t i = 0; i < config.count; i++)
        if (text_equal(config.items[i].key, key))
            all = arena_printf(arena, "%s|%s", all,
                               config.items[i].value ? config.items[i].value : "(none)");
    return all;
}

TEST(each_key_follows_the_three_way_rule)
{
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        const char *base = random_config(&arena, &seed), *changed = random_config(&arena, &seed);
        const char *target = round % 2 ? base : random_config(&arena, &seed);
        const char *result = merged(&arena, base, changed, target).result;
        for (size_t i = 0; i < COUNT(keys); i++) {
            const char *key = keys[i].key, *own = values_of(&arena, target, key);
            bool taken = keys[i].harmless && text_equal(own, values_of(&arena, base, key));
            assert_string_equal(values_of(&arena, result, key),
                                taken ? values_of(&arena, changed, key) : own);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_ordinary_urls_are_kept),
        cmocka_unit_test(keys_that_run_or_redirect_are_dropped),
        cmocka_unit_test(the_hosts_layout_and_changes_stay),
        cmocka_unit_test(a_protective_key_cannot_be_removed),
        cmocka_unit_test(each_key_follows_the_three_way_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
