/* The reader of git's index, on indexes that git wrote. */
#include "helpers/git_index.h"
#include "helpers/sdk.h"
#include "unit.h"

static bool record(const char *name, bool gitlink, void *listing)
{
    buffer_printf(listing, "%s %s\n", gitlink ? "160000" : "100644", name);
    return true;
}

static char *shell(struct arena *arena, const char *folder, const char *script)
{
    const char *clean = "unset GIT_DIR GIT_INDEX_FILE; export GIT_CONFIG_GLOBAL=/dev/null";
    FILE *output = popen(arena_printf(arena, "%s; cd %s && %s", clean, folder, script), "r");
    assert_non_null(output);
    char *text = NULL;
    assert_int_equal(file_read_fd(arena, fileno(output), 1 << 24, &text, NULL), 0);
    assert_int_equal(pclose(output), 0);
    return text;
}

/* Long shared prefixes make version 4 use varints of two bytes. */
static void write_random_entries(const char *path, int digits, uint64_t *seed)
{
    auto_buffer struct buffer text = {0};
    for (int entry = 0; entry < 60; entry++) {
        buffer_printf(&text, "%s %0*d\t", random_below(seed, 5) ? "100644" : "160000", digits, 1);
        for (uint32_t depth = random_below(seed, 4); depth > 0; depth--)
            buffer_printf(&text, "d%0*u/", 1 + 90 * (int)random_below(seed, 2),
                          random_below(seed, 2));
        buffer_printf(&text, "f%0*d\n", (int)random_below(seed, 12), entry);
    }
    assert_int_equal(file_replace(path, text.bytes, text.size, 0600), 0);
}

static void assert_cuts_are_refused(const char *path, size_t hash_size, uint64_t *seed)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer listing = {0};
    char *bytes = NULL;
    size_t size = 0;
    assert_int_equal(file_read(&arena, path, 0, 1 << 24, &bytes, &size), 0);
    for (int round = 0; round < 50; round++) {
        FILE *file = fmemopen(bytes, 1 + random_below(seed, size - hash_size - 1), "r");
        assert_int_equal(git_index_scan(file, hash_size, record, &listing), -EBADMSG);
        fclose(file);
    }
}

TEST(random_indexes_read_as_git_lists_them)
{
    uint64_t seed = 11;
    for (int round = 0; round < 12; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer listing = {0};
        char top[] = "/tmp/hutch-index-XXXXXX";
        assert_non_null(mkdtemp(top));
        int version = 2 + round % 3, hash_size = round % 2 ? 32 : 20;
        write_random_entries(path_join(&arena, top, "entries"), 2 * hash_size, &seed);
        const char *script = arena_printf(
            &arena,
            "git init -q --object-format=%s && git update-index --index-info <entries && %s && "
            "git update-index --index-version %d && git ls-files -s | sed 's/ .*\t/ /'",
            hash_size == 32 ? "sha256" : "sha1", version > 2 ? "git add -N entries" : ":", version);
        const char *expected = shell(&arena, top, script);

        struct git_repository repository = {0};
        assert_true(git_repository_at(&arena, top, &repository));
        assert_int_equal(git_index_visit(&repository, record, &listing), 0);
        assert_non_null(strstr(expected, "160000 "));
        assert_string_equal(buffer_text(&listing), expected);
        assert_cuts_are_refused(path_join(&arena, top, ".git/index"), hash_size, &seed);
        shell(&arena, top, arena_printf(&arena, "rm -r %s", top));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_indexes_read_as_git_lists_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
