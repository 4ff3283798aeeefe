#include "helpers/git_repository.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helpers/file.h"
#include "helpers/git_config.h"
#include "helpers/path.h"

static char *resolve(struct arena *arena, const char *base, const char *path)
{
    return path_real(arena, path[0] == '/' ? path : path_join(arena, base, path));
}

char *git_pointer_read(struct arena *arena, const char *file, const char *prefix)
{
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, file, 0, PATH_MAX, &text, &size) < 0)
        return NULL;
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
        text[--size] = '\0';
    const char *path = text_after(text, prefix);
    return path && *path ? resolve(arena, path_parent(arena, file), path) : NULL;
}

/* Git's own test of a git folder, short of reading HEAD. */
static bool open_folder(struct arena *arena, const char *folder, struct git_repository *found)
{
    struct stat status;
    if (lstat(path_join(arena, folder, "HEAD"), &status) < 0 || S_ISDIR(status.st_mode))
        return false;
    const char *common = git_pointer_read(arena, path_join(arena, folder, "commondir"), "");
    found->folder = folder;
    found->common = common ? common : folder;
    return path_exists(path_join(arena, found->common, "objects")) &&
           path_exists(path_join(arena, found->common, "refs"));
}

static bool is_linked_worktree(struct arena *arena, const struct git_repository *found)
{
    const char *back = git_pointer_read(arena, path_join(arena, found->folder, "gitdir"), "");
    return text_equal(back, path_join(arena, found->top, ".git")) &&
           text_equal(path_parent(arena, found->folder),
                      path_join(arena, found->common, "worktrees"));
}

/* A submodule's git folder names its work tree in its configuration. */
static bool is_named_work_tree(struct arena *arena, const struct git_repository *found)
{
    struct git_config config = {0};
    git_config_read(arena, path_join(arena, found->folder, "config"), &config);
    const char *named = git_config_get(&config, "core.worktree");
    return named && text_equal(resolve(arena, found->folder, named), found->top);
}

static bool verify(struct arena *arena, const struct git_repository *found)
{
    /* What lies in the work tree could vouch for anything. */
    if (path_within(found->folder, found->top))
        return path_within(found->common, found->top) != NULL;
    struct stat status;
    if (stat(found->folder, &status) < 0 || (status.st_uid != getuid() && getuid() != 0))
        return false;
    return text_equal(found->folder, found->common) ? is_named_work_tree(arena, found)
                                                    : is_linked_worktree(arena, found);
}

bool git_repository_at(struct arena *arena, const char *top, struct git_repository *repository)
{
    const char *folder = path_join(arena, top, ".git");
    struct stat status;
    if (lstat(folder, &status) < 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        folder = path_is_folder(folder) ? path_real(arena, folder)
                                        : git_pointer_read(arena, folder, "gitdir: ");
    struct git_repository found = {.top = top};
    if (!folder || !open_folder(arena, folder, &found))
        return false;
    found.verified = verify(arena, &found);
    *repository = found;
    return true;
}

bool git_repository_find(struct arena *arena, const char *start, struct git_repository *repository)
{
    for (const char *top = start;; top = path_parent(arena, top)) {
        if (git_repository_at(arena, top, repository))
            return true;
        struct git_repository bare = {.top = top};
        if (open_folder(arena, top, &bare)) {
            bare.verified = path_within(bare.common, top) != NULL;
            *repository = bare;
            return true;
        }
        if (text_equal(top, "/"))
            return false;
    }
}
