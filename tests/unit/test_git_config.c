/* The reader and the writer of git's configuration, against git itself. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "helpers/git_config.h"
#include "helpers/sdk.h"
#include "unit.h"

/* Git before 2.45 turns unquoted tabs and carriage returns within a value into spaces. */
static char *comparable(char *listing, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (listing[i] == '\t' || listing[i] == '\r')
            listing[i] = ' ';
        else if (listing[i] == '\0')
            listing[i] = '|';
    return listing;
}

/* What git reads from the text, or NULL if it refuses. */
static char *listed_by_git(struct arena *arena, const char *text)
{
    auto_close int input = memfd_create("input", 0), output = memfd_create("output", 0);
    assert_int_equal(pwrite(input, text, strlen(text), 0), strlen(text));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, 0);
    posix_spawn_file_actions_adddup2(&actions, output, 1);
    posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0);
    const char *const *argv = LIST("git", "-C", "/", "config", "-z", "-l", "-f", "/dev/stdin");
    pid_t pid = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&pid, "git", &actions, NULL, (char *const *)argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    char *listing = NULL;
    size_t size = 0;
    lseek(output, 0, SEEK_SET);
    assert_int_equal(file_read_fd(arena, output, 1 << 20, &listing, &size), 0);
    return status == 0 ? comparable(listing, size) : NULL;
}

static char *listed(struct arena *arena, const struct git_config *config)
{
    auto_buffer struct buffer out = {0};
    for (size_t i = 0; i < config->count; i++) {
        const struct git_setting *setting = &config->items[i];
        buffer_printf(&out, setting->value ? "%s\n%s|" : "%s|", setting->key, setting->value);
    }
    return comparable(arena_strdup(arena, buffer_text(&out)), out.size);
}

static void add_random_text(struct buffer *text, uint64_t *seed)
{
    static const char *const starts[] = {"[core]",    "[Remote \"Or.ig\\\"in\"]",
                                         "[a.B]",     "[a.b  \"\"]",
                                         "[ \"x\"] ", "\tKey = ",
                                         "\tk-2=v",   "url = a b",
                                         "flag",      "# note",
                                         "x = \"q\"", ""};
    static const char *const pieces[] = {" ",    "\t",  "\r",   "\"a;b\"", "\\n", "\\\n", "\\\r\n",
                                         "\\\\", "\\t", "\\\"", "\"",      "#",   ";",    "=",
                                         "word", "é",   "[",    "]",       "\\",  ".",    "\v"};
    buffer_add_text(text, random_below(seed, 10) == 0 ? "\xef\xbb\xbf" : "");
    for (uint32_t lines = 1 + random_below(seed, 5); lines > 0; lines--) {
        const char *start = starts[random_below(seed, COUNT(starts))];
        buffer_add_text(text, start);
        if (strchr(start, '=') || random_below(seed, 8) == 0)
            for (uint32_t count = random_below(seed, 5); count > 0; count--)
                buffer_add_text(text, pieces[random_below(seed, COUNT(pieces))]);
        buffer_add_text(text, LIST("\n", "\n", "\n", "\r\n", "")[random_below(seed, 5)]);
    }
}

TEST(random_texts_read_and_write_as_git_reads_them)
{
    uint64_t seed = 7;
    unsigned accepted = 0, refused = 0;
    for (int round = 0; round < 600; round++) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer text = {0}, written = {0};
        struct git_config config = {0};
        add_random_text(&text, &seed);
        const char *expected = listed_by_git(&arena, buffer_text(&text));
        int result = git_config_parse(&arena, buffer_text(&text), text.size, &config, NULL);
        if (result != (expected ? 0 : -EBADMSG))
            fail_msg("gave %d for:\n%s", result, buffer_text(&text));
        *(expected ? &accepted : &refused) += 1;
        if (!expected)
            continue;
        assert_string_equal(listed(&arena, &config), expected);
        for (size_t i = 0; i < config.count; i++)
            git_config_write(&written, &config.items[i], i > 0 ? &config.items[i - 1] : NULL);
        assert_string_equal(listed_by_git(&arena, buffer_text(&written)), expected);
    }
    assert_true(accepted > 200 && refused > 50);
}

TEST(the_last_value_wins)
{
    auto_arena struct arena arena = {0};
    struct git_config config = {0};
    const char text[] = "[A]\nb = 1\nB = off\nc\n";
    assert_int_equal(git_config_parse(&arena, text, strlen(text), &config, NULL), 0);
    assert_string_equal(git_config_get(&config, "a.b"), "off");
    assert_false(git_config_true(git_config_get(&config, "a.b")));
    assert_true(git_config_true(git_config_get(&config, "a.c")));
    assert_null(git_config_get(&config, "a.d"));
}

TEST(a_refusal_gives_its_line_and_adds_nothing)
{
    auto_arena struct arena arena = {0};
    struct git_config config = {0};
    unsigned line = 0;
    const char text[] = "[a]\nb = 1\nc = \0\n";
    assert_int_equal(git_config_parse(&arena, text, sizeof text - 1, &config, &line), -EBADMSG);
    assert_int_equal(line, 3);
    assert_int_equal(git_config_parse(&arena, "[a]\nb\n\n!", 8, &config, &line), -EBADMSG);
    assert_int_equal(line, 4);
    assert_int_equal(config.count, 0);
}

TEST(too_many_settings_are_refused)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer text = {0};
    struct git_config config = {0};
    for (int i = 0; i <= GIT_SETTINGS_MAX; i++)
        buffer_add_text(&text, "[a]b\n");
    assert_int_equal(git_config_parse(&arena, text.bytes, text.size, &config, NULL), -EFBIG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_texts_read_and_write_as_git_reads_them),
        cmocka_unit_test(the_last_value_wins),
        cmocka_unit_test(a_refusal_gives_its_line_and_adds_nothing),
        cmocka_unit_test(too_many_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
