#include "unit.h"

#include <sys/stat.h>

#include "hold.h"

#define GLOBS                                                                                      \
    LIST("/p/**/.git", "/p/**/.git/hooks/**", "/p/.claude/settings.json", "/p/tools/*/run")

static bool adds(const char *path, mode_t mode)
{
    return hold_covers(GLOBS, path, 0, mode);
}

TEST(matching_files_are_held_and_folders_never)
{
    assert_true(adds("/p/.git/hooks/pre-commit", S_IFREG));
    assert_true(adds("/p/sub/.git", S_IFREG));
    assert_true(hold_covers(GLOBS, "/p/.claude/settings.json", S_IFREG, 0));
    assert_true(hold_covers(GLOBS, "/p/sub/.git", S_IFREG, S_IFDIR));
    assert_false(adds("/p/sub/.git", S_IFDIR));
    assert_false(adds("/p/.git/refs/heads/main", S_IFREG));
    assert_false(adds("/other/.claude/settings.json", S_IFREG));
}

TEST(what_could_lead_a_held_name_elsewhere_is_held)
{
    assert_true(adds("/p/.claude", S_IFLNK));
    assert_true(adds("/p/.claude", S_IFREG));
    assert_true(adds("/p/tools/any", S_IFLNK));
    assert_false(adds("/p/tools/any", S_IFREG));
    assert_false(adds("/p/src/link", S_IFLNK));
}

TEST(only_a_glob_for_a_whole_folder_covers_its_tree)
{
    assert_true(hold_covers_tree(GLOBS, "/p/.git/hooks"));
    assert_false(hold_covers_tree(GLOBS, "/p/.git"));
    assert_false(hold_covers_tree(GLOBS, "/p/.claude"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matching_files_are_held_and_folders_never),
        cmocka_unit_test(what_could_lead_a_held_name_elsewhere_is_held),
        cmocka_unit_test(only_a_glob_for_a_whole_folder_covers_its_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
