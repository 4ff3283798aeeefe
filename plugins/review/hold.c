#include "hold.h"

#include <string.h>
#include <sys/stat.h>

#include "helpers/glob.h"
#include "helpers/path.h"

/* A link in place of .claude decides what .claude/settings.json is, and so does a file in place of
 * .git for .git/config. A part of the glob that ends in a wildcard stands for links alone, and the
 * first `**` for nothing, or every link in the project would be held. */
static bool redirects(const char *glob, const char *path, mode_t mode)
{
    auto_arena struct arena scratch = {0};
    char *part = arena_strdup(&scratch, glob);
    const char *any_depth = strstr(part, "/**/");
    for (char *slash = strrchr(part, '/'); slash && slash != part; slash = strrchr(part, '/')) {
        *slash = '\0';
        if (any_depth && slash == any_depth + 3)
            continue;
        if ((S_ISLNK(mode) || !glob_is_pattern(path_name(part))) && glob_match(part, path))
            return true;
    }
    return false;
}

bool hold_covers(const char *const *globs, const char *path, mode_t old, mode_t new)
{
    bool makes_file = new && !S_ISDIR(new);
    if (!makes_file && (!old || S_ISDIR(old)))
        return false;
    for (; *globs; globs++)
        if (glob_match(*globs, path) || (makes_file && redirects(*globs, path, new)))
            return true;
    return false;
}

bool hold_covers_tree(const char *const *globs, const char *folder)
{
    for (; *globs; globs++)
        if (text_ends(*globs, "/**") && glob_match(*globs, folder))
            return true;
    return false;
}
