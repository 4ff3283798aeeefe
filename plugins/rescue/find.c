/* Tells what the sandbox wrote from what the plan put there. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/tree.h"
#include "helpers/git_repository.h"
#include "rescue.h"

struct finder {
    hutch *h;
    struct arena *arena;
    const struct json *mounts; /* read at the first need: most runs leave nothing */
    struct strings found;
    size_t passed; /* how many names were the plan's */
};

/* With more new names than this, a folder that the host has too is one row. */
enum { SINGLE_ROWS_MAX = 10 };

/* Which of a folder's names count. */
enum choice { ALL, UNDOTTED, REPOSITORIES };

enum planned { UNPLANNED, PLANNED, PLANNED_BELOW };

static enum planned how_planned(struct finder *finder, const char *path)
{
    if (!finder->mounts) {
        const char *text = hutch_fact(finder->h, "plan");
        const struct json *plan =
            json_parse(finder->arena, text, strlen(text), &(struct json_error){0});
        finder->mounts = json_get(plan, "mounts");
    }
    enum planned planned = UNPLANNED;
    JSON_EACH (mount, finder->mounts) {
        const char *rest = path_within(json_string(json_get(mount, "target")), path);
        if (rest && !*rest)
            return PLANNED;
        planned = rest ? PLANNED_BELOW : planned;
    }
    return planned;
}

static void search(struct finder *finder, int folder, const char *path, enum choice choice);

static void enter(struct finder *finder, int folder, const char *path)
{
    size_t found = finder->found.count, passed = finder->passed;
    auto_close int below = tree_open(folder, path_name(path), O_DIRECTORY);
    if (below >= 0)
        search(finder, below, path, ALL);
    if (finder->passed == passed && finder->found.count > found + SINGLE_ROWS_MAX) {
        finder->found.count = found;
        strings_add(finder->arena, &finder->found, path);
    }
}

/* A folder that the host has too is entered, so that what is new in it can be brought out. */
static void judge(struct finder *finder, int folder, const char *path)
{
    const char *name = path_name(path);
    struct statx inside;
    struct stat host;
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_MODE, &inside) < 0)
        return;
    bool mounted = inside.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    finder->passed += mounted;
    if (mounted ||
        !(S_ISDIR(inside.stx_mode) || S_ISREG(inside.stx_mode) || S_ISLNK(inside.stx_mode)))
        return;
    bool shared = S_ISDIR(inside.stx_mode) && lstat(path, &host) == 0 && S_ISDIR(host.st_mode);
    enum planned planned = shared ? PLANNED_BELOW : how_planned(finder, path);
    finder->passed += planned == PLANNED;
    bool closed = ~inside.stx_mode & (S_IRUSR | S_IXUSR);
    if (planned == PLANNED_BELOW && (!closed || fchmodat(folder, name, S_IRWXU, 0) == 0))
        enter(finder, folder, path);
    else if (planned != PLANNED)
        strings_add(finder->arena, &finder->found, path);
}

static void search(struct finder *finder, int folder, const char *path, enum choice choice)
{
    struct strings names = {0};
    tree_names(finder->arena, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (choice == UNDOTTED && *name == '.')
            continue;
        auto_close int git = choice == REPOSITORIES
                                 ? tree_open(folder, path_join(finder->arena, name, ".git"), 0)
                                 : -1;
        if (choice != REPOSITORIES || git >= 0)
            judge(finder, folder, path_join(finder->arena, path, name));
    }
}

/* All that is private lies in one file system with the root. A map there loses nothing. */
static int open_if_private(const struct finder *finder, const char *path)
{
    auto_close int root = hutch_open_inside(finder->h, "/");
    auto_close int folder = root < 0 ? -1 : tree_open(root, path + 1, O_DIRECTORY);
    struct stat ours, its;
    bool private = folder >= 0 && fstat(root, &ours) == 0 && fstat(folder, &its) == 0 &&
                   ours.st_dev == its.st_dev;
    return private ? take_fd(&folder) : -1;
}

static void search_if_private(struct finder *finder, const char *path, enum choice choice)
{
    auto_close int folder = open_if_private(finder, path);
    if (folder >= 0)
        search(finder, folder, path, choice);
}

static bool overlaps_found(const struct finder *finder, const char *path)
{
    for (size_t i = 0; i < finder->found.count; i++)
        if (path_within(path, finder->found.items[i]) || path_within(finder->found.items[i], path))
            return true;
    return false;
}

/* The repository lists its worktrees, so they are found even among what programs leave in /tmp. */
static void search_worktrees(struct finder *finder, const char *project)
{
    struct arena *arena = finder->arena;
    struct git_repository git;
    struct strings names = {0};
    if (!git_repository_find(arena, project, &git))
        return;
    const char *path = path_join(arena, git.common, "worktrees");
    auto_close int list = hutch_open_inside(finder->h, path);
    if (list >= 0)
        tree_names(arena, list, &names);
    for (size_t i = 0; i < names.count; i++) {
        auto_close int file = tree_open(list, path_join(arena, names.items[i], "gitdir"), O_RDONLY);
        char *text = NULL;
        if (file < 0 || file_read_fd(arena, file, PATH_MAX, &text, NULL) < 0)
            continue;
        const char *pointer =
            path_expand(arena, text_trim(arena, text), "/", path_join(arena, path, names.items[i]));
        const char *top = path_parent(arena, pointer);
        auto_close int folder = path_exists(top) || overlaps_found(finder, top)
                                    ? -1
                                    : open_if_private(finder, path_parent(arena, top));
        if (folder >= 0)
            judge(finder, folder, top);
    }
}

struct strings find_leftovers(hutch *h)
{
    struct finder finder = {h, hutch_arena(h)};
    const char *home = hutch_fact(h, "home");
    const char *parent = path_parent(finder.arena, hutch_fact(h, "project"));
    const char *in_home = path_within(parent, home);
    search_if_private(&finder, home, UNDOTTED);
    /* Every program leaves its own files in these. */
    bool scratch = in_home ? list_has(LIST(".cache", ".config", ".local/share"), in_home)
                           : list_has(LIST("/tmp", "/var/tmp", "/dev/shm"), parent);
    if (in_home ? *in_home == '.' : !text_equal(parent, "/"))
        search_if_private(&finder, parent, scratch ? REPOSITORIES : ALL);
    search_worktrees(&finder, hutch_fact(h, "project"));
    return finder.found;
}
