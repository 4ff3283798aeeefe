/* Guards the repositories that exist at the start, without looking through the project. */
#include "guard.h"
#include "helpers/git_include.h"
#include "helpers/glob.h"
#include "helpers/links.h"

enum { GIT_FOLDERS_MAX = 512, MODULE_NAMES_MAX = 4096, WORKSPACE_NAMES_MAX = 128 };

struct layout {
    struct guard *guard;
    struct git_loader shared; /* the system's and the user's configuration */
};

static void guard_repository(struct layout *layout, const struct git_repository *repository);

/* A submodule's name may have slashes, so its git folder may lie at any depth. */
struct strings layout_modules(struct guard *guard, struct arena *arena, const char *modules)
{
    struct strings pending = {0}, found = {0};
    strings_add(arena, &pending, modules);
    for (size_t i = 0; i < pending.count && i < MODULE_NAMES_MAX; i++) {
        const char *path = pending.items[i];
        struct strings names = {0};
        struct stat status;
        if (lstat(path, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)))
            continue;
        if (S_ISLNK(status.st_mode) ||
            (i > 0 && lstat(path_join(arena, path, "HEAD"), &status) == 0))
            strings_add(arena, &found, path);
        else
            aside_list(guard, arena, path, &names);
        for (size_t j = 0; j < names.count; j++)
            strings_add(arena, &pending, path_join(arena, path, names.items[j]));
    }
    return found;
}

static bool is_reachable(const struct guard *guard, const char *path)
{
    return is_reviewed(guard, path) || is_exposed(guard, path);
}

/* The path that a setting names, or NULL if it names none. */
static const char *named_path(const struct layout *layout, const struct git_setting *setting)
{
    const char *value = setting->value;
    if (!value || !*value ||
        !(text_equal(setting->key, "core.hookspath") ||
          (text_equal(setting->key, "core.fsmonitor") && strchr(value, '/'))))
        return NULL;
    if (text_after(value, "~/"))
        return path_join(layout->guard->arena, layout->shared.home, value + 2);
    /* Husky's hooks run the scripts in the folder above them. */
    return text_ends(value, ".husky/_") ? path_parent(layout->guard->arena, value) : value;
}

static void guard_named_paths(const struct layout *layout, const struct git_config *config,
                              const char *top)
{
    for (size_t i = 0; i < config->count; i++) {
        const char *path = named_path(layout, &config->items[i]);
        if (path)
            protect(layout->guard, top, path, PINNED, ABSENT);
    }
}

/* A configuration file, the files that it includes, and the hooks that they name. */
static void guard_config(struct layout *layout, const struct git_repository *repository,
                         const char *folder, const char *name)
{
    struct guard *guard = layout->guard;
    struct git_loader loader = {guard->arena, layout->shared.home, repository, true};
    protect(guard, folder, name, SHADOWED, IN_FOLDER);
    git_load(&loader, path_join(guard->arena, folder, name));
    for (size_t i = 1; i < loader.files.count; i++)
        protect(guard, "/", loader.files.items[i], PINNED, ABSENT);
    guard_named_paths(layout, &loader.config, repository->top);
}

static void guard_modules(struct layout *layout, const char *folder)
{
    struct arena *arena = layout->guard->arena;
    struct strings modules =
        layout_modules(layout->guard, arena, path_join(arena, folder, "modules"));
    for (size_t i = 0; i < modules.count; i++) {
        const char *module = path_real(arena, modules.items[i]);
        if (!text_equal(module, modules.items[i]) && is_unguarded(layout->guard, modules.items[i]))
            protect_record(layout->guard, modules.items[i], PINNED, NULL);
        struct git_config config = {0};
        git_config_read(arena, path_join(arena, module, "config"), &config);
        const char *named = git_config_get(&config, "core.worktree");
        const char *top = named ? path_real(arena, path_expand(arena, named, "/", module)) : module;
        guard_repository(layout, &(struct git_repository){top, module, module});
    }
}

static void guard_worktrees(struct layout *layout, const char *common)
{
    struct guard *guard = layout->guard;
    struct arena *arena = guard->arena;
    const char *list = path_join(arena, common, "worktrees");
    struct strings names = {0};
    folder_list(arena, list, &names);
    for (size_t i = 0; i < names.count && i < GIT_FOLDERS_MAX; i++) {
        const char *folder = path_real(arena, path_join(arena, list, names.items[i]));
        const char *file = git_pointer_read(arena, path_join(arena, folder, "gitdir"), "");
        if (!file || !path_exists(file) || protect_find(guard, folder, GIT_FOLDER))
            continue;
        /* Inside, the folder of a hidden worktree looks abandoned, and git would prune it. */
        if (!is_reachable(guard, file)) {
            if (is_reviewed(guard, folder))
                protect_hold(guard, glob_quote(arena, folder), true);
            if (is_unguarded(guard, folder))
                protect_record(guard, folder, FOREIGN, NULL);
        } else {
            guard_repository(layout,
                             &(struct git_repository){path_parent(arena, file), folder, common});
        }
    }
}

/* Records a git folder, and tells whether that is news. */
static bool enter(struct guard *guard, const char *folder)
{
    if (protect_find(guard, folder, GIT_FOLDER) || !is_reachable(guard, folder))
        return false;
    if (++guard->git_folder_count == GIT_FOLDERS_MAX + 1)
        hutch_say(guard->h, HUTCH_WARNING,
                  "guard: past %d repositories, the rest are only checked at the end",
                  GIT_FOLDERS_MAX);
    if (guard->git_folder_count > GIT_FOLDERS_MAX)
        return false;
    protect_record(guard, folder, GIT_FOLDER, NULL);
    return true;
}

static void guard_work_tree(struct layout *layout, const struct git_repository *repository)
{
    struct guard *guard = layout->guard;
    guard_named_paths(layout, &layout->shared.config, repository->top);
    if (text_equal(repository->top, repository->folder))
        return;
    protect_watch(guard, path_join(guard->arena, repository->folder, "index"), INDEX,
                  repository->top);
    /* A pin would keep git from moving or removing a submodule or a worktree. */
    const char *pointer = path_join(guard->arena, repository->top, ".git");
    if (!text_equal(pointer, repository->folder) && is_unguarded(guard, pointer))
        protect_record(guard, pointer, TOP, NULL);
}

static void guard_repository(struct layout *layout, const struct git_repository *repository)
{
    struct guard *guard = layout->guard;
    const char *folder = repository->folder, *common = repository->common;
    if (!enter(guard, folder))
        return;
    bool linked = !text_equal(folder, common);
    if (linked && repository->verified)
        protect(guard, folder, "gitdir", PINNED, ABSENT);
    if (linked && !repository->verified &&
        text_equal(path_parent(guard->arena, folder), path_join(guard->arena, common, "worktrees")))
        protect_watch(guard, path_join(guard->arena, folder, "commondir"), IN_FOLDER, NULL);
    else
        protect(guard, folder, "commondir", PINNED, IN_FOLDER);
    guard_config(layout, repository, folder, "config.worktree");
    guard_config(layout, repository, common, "config");
    protect(guard, common, "hooks", PINNED, ABSENT);
    guard_work_tree(layout, repository);
    guard_modules(layout, folder);
    if (!linked) {
        guard_worktrees(layout, common);
        return;
    }
    bool bare = !text_equal(path_name(common), ".git");
    const char *top = bare ? common : path_parent(guard->arena, common);
    guard_repository(layout, &(struct git_repository){top, common, common});
}

/* A repository whose `.git`, if that is a file or a link, stays as it is. */
static void guard_top(struct layout *layout, const struct git_repository *repository)
{
    struct guard *guard = layout->guard;
    const char *pointer = path_join(guard->arena, repository->top, ".git");
    if (!text_equal(pointer, repository->folder) &&
        !text_equal(repository->top, repository->folder) && is_unguarded(guard, pointer))
        protect_record(guard, pointer, PINNED, NULL);
    guard_repository(layout, repository);
}

/* A project that is no repository is often a folder of them. */
static void guard_workspace(struct layout *layout)
{
    struct guard *guard = layout->guard;
    auto_closedir DIR *folder = opendir(guard->project);
    const struct dirent *item = NULL;
    for (size_t i = 0; folder && i < WORKSPACE_NAMES_MAX && (item = readdir(folder)); i++) {
        struct git_repository repository = {0};
        if (item->d_type == DT_DIR && item->d_name[0] != '.' &&
            git_repository_at(guard->arena, path_join(guard->arena, guard->project, item->d_name),
                              &repository))
            guard_top(layout, &repository);
    }
}

static void guard_maps(struct layout *layout, const char *option)
{
    struct arena *arena = layout->guard->arena;
    hutch *h = layout->guard->h;
    for (const char *const *map = hutch_option(h, option); map && *map; map++) {
        const char *source = hutch_path(h, *map);
        if (!path_exists(source))
            source = hutch_path(h, arena_copy(arena, *map, strcspn(*map, ":")));
        struct git_repository repository = {0};
        if (git_repository_find(arena, path_real(arena, source), &repository))
            guard_top(layout, &repository);
    }
}

/* The user's own files are guarded where they lie in the project, as in one of dotfiles. */
static void guard_shared_config(struct layout *layout)
{
    struct guard *guard = layout->guard;
    git_load(&layout->shared, "/etc/gitconfig");
    git_load_user(&layout->shared);
    for (size_t i = 0; i < layout->shared.files.count; i++) {
        const char *file = layout->shared.files.items[i];
        struct strings ways = {0};
        const char *real = link_chain(guard->arena, guard->project, file, &ways);
        bool in_project = real && path_within(real, guard->project);
        for (size_t j = 0; j < ways.count; j++)
            in_project = in_project || path_within(ways.items[j], guard->project);
        if (in_project)
            protect(guard, guard->project, file, PINNED, ABSENT);
    }
}

/* Holds what git would run from any git folder that a glob matches. */
static void hold_git_folders(struct guard *guard, const char *glob)
{
    static const char *const folders[] = {"", "/modules/**", "/worktrees/**"};
    static const char *const names[] = {"config", "config.worktree", "commondir", "hooks"};
    for (size_t i = 0; i < COUNT(folders); i++)
        for (size_t j = 0; j < COUNT(names); j++)
            protect_hold(guard, hutch_format(guard->h, "%s%s/%s", glob, folders[i], names[j]),
                         true);
}

/* Repositories made under review, at any depth, and a folder that turns into a bare one. */
static void hold_new_repositories(struct guard *guard, const char *reviewed)
{
    const char *glob = glob_quote(guard->arena, reviewed);
    const char *pointers = path_join(guard->arena, glob, "**/.git");
    hold_git_folders(guard, pointers);
    protect_hold(guard, pointers, false);
    if (protect_find(guard, reviewed, GIT_FOLDER))
        hold_git_folders(guard, glob);
    else
        protect_hold(guard, path_join(guard->arena, glob, "HEAD"), false);
}

void layout_guard(struct guard *guard)
{
    const char *own = path_join(guard->arena, guard->project, ".git");
    struct git_repository repository = {guard->project, own, own};
    bool found = git_repository_find(guard->arena, guard->project, &repository);
    struct layout layout = {guard, {guard->arena, hutch_fact(guard->h, "home"), &repository, true}};
    guard_shared_config(&layout);
    if (found)
        guard_top(&layout, &repository);
    if (found && !protect_find(guard, repository.folder, GIT_FOLDER)) {
        /* Git above the project may still run hooks that lie in it. */
        guard_config(&layout, &repository, repository.common, "config");
        guard_named_paths(&layout, &layout.shared.config, repository.top);
    }
    if (!found || !text_equal(repository.top, guard->project)) {
        guard_named_paths(&layout, &layout.shared.config, guard->project);
        protect_watch(guard, own, TOP, NULL);
        guard_workspace(&layout);
    }
    /* Git takes the folder itself for a repository once `.git` is spoilt. */
    protect_watch(guard, path_join(guard->arena, guard->project, "HEAD"), TOP, NULL);
    guard_maps(&layout, "rw-map");
    guard_maps(&layout, "overlay-map");
    for (size_t i = 0; i < guard->reviewed.count; i++)
        hold_new_repositories(guard, guard->reviewed.items[i]);
}
