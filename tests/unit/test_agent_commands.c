#include <string.h>

#include "commands.h"
#include "helpers/cleanup.h"
#include "unit.h"

/* The programs, "|", and the scripts. */
static const char *found_in(struct arena *arena, const char *script)
{
    struct programs found = {.arena = arena, .home = "/h"};
    programs_in_script(&found, script);
    return arena_printf(arena, "%s|%s", text_join(arena, strings_list(&found.programs), ","),
                        text_join(arena, strings_list(&found.scripts), ","));
}

TEST(commands_as_people_write_them)
{
    static const char *const rows[][2] = {
        {"~/bin/a /data", "/h/bin/a|"},
        {"A=1 env B=2 \"$HOME/my hook\" /data", "/h/my hook|"},
        {"${HOME}/a\\ b && jq . </data >/out 2>&1 # /c", "/h/a b,jq|"},
        {"if true; then /a; fi\r\n/b", "true,/a,fi,/b|"},
        {"python3.12 -u ~/a.py /data", "python3.12|/h/a.py"},
        {"uv run --script /a.py", "uv|/a.py"},
        {"bash -lc 'node /a.js /data'", "bash,node|/a.js"},
        {"python3 -m json.tool /data; perl -e 1 /data; node -r /data", "python3,perl,node|"},
        {"sh -s /data; sh -o /data", "sh,sh|"},
        {"$PROJECT/a; ./a; $HOMES/a; sh a; '", "sh|"},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_string_equal(found_in(&arena, rows[i][0]), rows[i][1]);
}

TEST(no_argument_is_ever_taken)
{
    static const char *const starts[] = {"/a", "sh /a", "A=b /a", "node /a", "sh -c /a", "'/a'"};
    static const char *const arguments[] = {"/data",      "'; /data'", "\"| /data\"",  "\\; /data",
                                            "-c /data",   "</data",    ">> /data",     "sh /data",
                                            "2>&1 /data", "A=/data",   "&> /out /data"};
    static const char *const joints[] = {"; ", " && ", "|", "\n"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        auto_arena struct arena arena = {0};
        const char *script = "";
        for (unsigned commands = 1 + random_below(&seed, 3); commands > 0; commands--) {
            script =
                arena_printf(&arena, "%s%s", script, starts[random_below(&seed, COUNT(starts))]);
            for (unsigned count = random_below(&seed, 4); count > 0; count--)
                script = arena_printf(&arena, "%s %s", script,
                                      arguments[random_below(&seed, COUNT(arguments))]);
            script =
                arena_printf(&arena, "%s%s", script, joints[random_below(&seed, COUNT(joints))]);
        }
        assert_non_null(strstr(found_in(&arena, script), "/a"));
        assert_null(strstr(found_in(&arena, script), "/data"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_as_people_write_them),
        cmocka_unit_test(no_argument_is_ever_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
