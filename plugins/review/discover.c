#include "discover.h"

#include <fcntl.h>

#include "common/tree.h"
#include "helpers/git_config.h"
#include "helpers/git_repository.h"
#include "layer.h"
#include "reftable.h"

enum { CHILDREN_MAX = 512, MODULE_DEPTH_MAX = 16 };

static mode_t type_of(int folder, const char *name)
{
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ? 0 : status.st_mode & S_IFMT;
}

static bool is_repository(const struct store *store, const char *path)
{
    auto_close int folder = tree_open(store->host, path, O_DIRECTORY);
    return folder >= 0 && type_of(folder, "HEAD") == S_IFREG &&
           type_of(folder, "objects") == S_IFDIR && type_of(folder, "refs") == S_IFDIR &&
           !type_of(folder, "commondir");
}

static const char *main_top(struct arena *arena, const char *common)
{
    struct git_config config = {0};
    git_config_read(arena, path_join(arena, common, "config"), &config);
    const char *named = git_config_get(&config, "core.worktree");
    if (named)
        return path_real(arena, path_expand(arena, named, "/", common));
    bool bare = git_config_true(git_config_get(&config, "core.bare"));
    return !bare && text_equal(path_name(common), ".git") ? path_parent(arena, common) : NULL;
}

static void add_checkouts(struct arena *arena, struct repository *repository)
{
    if (!repository_checkout(repository, ""))
        repository_add_checkout(arena, repository, "", main_top(arena, repository->common));
    struct strings names = {0};
    folder_list(arena, path_join(arena, repository->common, "worktrees"), &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *prefix = arena_printf(arena, "worktrees/%s/", names.items[i]);
        const char *file = arena_printf(arena, "%s/%sgitdir", repository->common, prefix);
        const char *pointer = git_pointer_read(arena, file, "");
        if (pointer && !repository_checkout(repository, prefix))
            repository_add_checkout(arena, repository, prefix, path_parent(arena, pointer));
    }
}

static bool add_repository(struct store *store, const char *path, bool starting)
{
    struct repository *repository = store_repository(store, path);
    if (!is_repository(store, path))
        return false;
    if (!repository) {
        /* A reftable's changes can only be told if the run began with a copy of it. */
        if (reftable_is_used(store->arena, path_join(store->arena, store->folder, path)) &&
            (!starting || layer_covers(store, path_join(store->arena, path, "index")) ||
             layer_covers(store, path_join(store->arena, path, "reftable"))))
            return false;
        repository = store_add_repository(store, path);
        repository->late = repository->running = true;
    }
    add_checkouts(store->arena, repository);
    return true;
}

/* A submodule's name may have slashes, so its repository may lie at any depth. */
static void add_with_modules(struct store *store, const char *path, unsigned depth)
{
    struct arena *arena = store->arena;
    bool found = add_repository(store, path, true);
    if ((!found && depth == 0) || depth > MODULE_DEPTH_MAX)
        return;
    struct strings names = {0}, worktrees = {0};
    auto_close int folder = tree_open(store->host, path, O_DIRECTORY);
    if (found)
        strings_add(arena, &names, "modules");
    else if (folder >= 0)
        tree_names(arena, folder, &names);
    if (found)
        folder_list(arena, arena_printf(arena, "%s/%s/worktrees", store->folder, path), &worktrees);
    for (size_t i = 0; i < worktrees.count; i++)
        strings_add(arena, &names, arena_printf(arena, "worktrees/%s/modules", worktrees.items[i]));
    for (size_t i = 0; i < names.count; i++)
        add_with_modules(store, path_join(arena, path, names.items[i]), depth + 1);
}

void discover_at_start(struct store *store)
{
    add_with_modules(store, ".git", 0);
    add_with_modules(store, "", 0);
    if (store_repository(store, ".git") || store_repository(store, ""))
        return;
    struct strings names = {0};
    tree_names(store->arena, store->host, &names);
    for (size_t i = 0; i < names.count && i < CHILDREN_MAX; i++)
        add_with_modules(store, path_join(store->arena, names.items[i], ".git"), 0);
}

void discover_in_scan(const struct scan *scan)
{
    const char *const *names = LIST("HEAD", "index", "objects", "refs", "packed-refs", "worktrees",
                                    "modules", "config", "config.worktree", "commondir", "hooks");
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i], *parent = entry->parent;
        if ((!parent || S_ISDIR(parent->old)) && list_has(names, path_name(entry->path)))
            add_repository(scan->store, parent ? parent->path : "", false);
    }
}
