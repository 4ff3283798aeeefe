#include "repositories.h"

#include "helpers/git_include.h"
#include "helpers/links.h"

/* Links can make a repository its own submodule, many times over. */
enum { COVERED_MAX = 512, REPOSITORIES_MAX = 16384, MODULE_NAMES_MAX = 4096 };

/* A file that git reads at any moment. One that it tracks is no place for a mount. */
static void find_read_file(struct finds *finds, const char *base, const char *path, unsigned flags)
{
    const char *real = path_real(finds->arena, path_expand(finds->arena, path, "/", base));
    if (!finds->scope->strict && !strstr(real, "/.git/") && is_within(real, &finds->scope->roots) &&
        (!path_exists(real) || is_tracked(real)))
        flags &= ~PLACE_COVER;
    else if (flags & PLACE_COVER)
        flags |= PLACE_WATCH;
    find_path(finds, base, path, KIND_CHECKED, flags | PLACE_ABSENT);
}

static void find_named_paths(struct finds *finds, const struct git_config *config, const char *top,
                             unsigned flags)
{
    for (size_t i = 0; i < config->count; i++) {
        const char *key = config->items[i].key, *value = config->items[i].value;
        if (text_after(value ? value : "", "~/"))
            value = path_join(finds->arena, finds->scope->home, value + 2);
        if (value && *value && text_equal(key, "core.hookspath"))
            find_path(finds, top, value, KIND_PRIVATE, (flags & PLACE_COVER) | PLACE_ABSENT);
        else if (value && text_equal(key, "core.fsmonitor") && strchr(value, '/'))
            find_read_file(finds, top, value, flags & PLACE_COVER);
    }
}

/* The files that a repository's settings include, and the hooks that they name. */
static void find_settings(struct finds *finds, const struct git_repository *git, unsigned flags)
{
    struct git_loader loader = {finds->arena, finds->scope->home, git, true};
    const char *config = path_join(finds->arena, git->common, "config");
    const char *own = path_join(finds->arena, git->folder, "config.worktree");
    git_load(&loader, config);
    git_load(&loader, own);
    for (size_t i = 0; i < loader.files.count; i++)
        if (loader.files.items[i] != config && loader.files.items[i] != own)
            find_read_file(finds, "/", loader.files.items[i], flags & PLACE_COVER);
    find_named_paths(finds, &loader.config, git->top, flags);
}

static struct strings list_names(struct finds *finds, const char *path)
{
    struct strings names = {0};
    auto_closedir DIR *folder = files_open_folder(finds->scope, path);
    for (const struct dirent *item; folder && (item = readdir(folder));)
        if (!list_has(LIST(".", ".."), item->d_name))
            strings_add(finds->arena, &names, path_join(finds->arena, path, item->d_name));
    return names;
}

static void find_module(struct finds *finds, const char *folder, unsigned flags)
{
    struct arena *arena = finds->arena;
    struct git_config config = {0};
    git_config_read(arena, path_join(arena, folder, "config"), &config);
    const char *named = git_config_get(&config, "core.worktree");
    const char *top = named ? path_real(arena, path_expand(arena, named, "/", folder)) : folder;
    find_repository(finds, &(struct git_repository){top, folder, folder}, flags);
}

static void find_folder_link(struct finds *finds, const char *link, unsigned flags)
{
    struct arena *arena = finds->arena;
    enum moment moment = finds->moment;
    /* The link alone is the place, not all that lies where it leads. */
    finds->moment = moment <= LAUNCHING ? RUNNING : moment;
    find_path(finds, "/", link, KIND_POINTER, flags);
    finds->moment = moment;
    if (moment <= LAUNCHING && path_exists(path_join(arena, link, "HEAD")))
        find_module(finds, path_real(arena, link), flags);
}

/* A submodule's name may have slashes, so its git folder may lie at any depth. */
static void find_modules(struct finds *finds, const char *modules, unsigned flags)
{
    struct strings pending = {0};
    strings_add(finds->arena, &pending, modules);
    for (size_t i = 0; i < pending.count && i < MODULE_NAMES_MAX; i++) {
        const char *path = pending.items[i];
        struct strings inner = {0};
        struct stat status;
        if (!files_status(finds->scope, path, &status))
            continue;
        if (S_ISLNK(status.st_mode))
            find_folder_link(finds, path, flags);
        else if (i > 0 &&
                 files_status(finds->scope, path_join(finds->arena, path, "HEAD"), &status))
            find_module(finds, path, flags);
        else
            inner = list_names(finds, path);
        for (size_t j = 0; j < inner.count; j++)
            strings_add(finds->arena, &pending, inner.items[j]);
    }
}

bool is_hidden_worktree(const struct scope *scope, const char *folder)
{
    auto_arena struct arena scratch = {0};
    const char *file = git_pointer_read(&scratch, path_join(&scratch, folder, "gitdir"), "");
    return path_exists(file) && !is_within(file, &scope->reviewed) && !is_exposed(scope, file);
}

static void find_worktrees(struct finds *finds, const char *common, unsigned flags)
{
    struct arena *arena = finds->arena;
    const char *list = path_join(arena, common, "worktrees");
    struct strings folders = list_names(finds, list);
    if (folders.count == 0 && errno == ELOOP)
        find_folder_link(finds, list, flags);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        const char *file = git_pointer_read(arena, path_join(arena, folder, "gitdir"), "");
        if (map_get(&finds->git_folders, folder))
            continue;
        if (host_link_text(arena, folder)) {
            find_folder_link(finds, folder, flags);
            continue;
        }
        bool hidden = is_hidden_worktree(finds->scope, folder);
        if (hidden && (flags & PLACE_COVER))
            strings_add(arena, &finds->hidden_worktrees, folder);
        const char *top = path_exists(file) && !hidden ? path_parent(arena, file) : folder;
        /* Git may remove the folder of a worktree that is gone. */
        find_repository(finds, &(struct git_repository){top, folder, common},
                        path_exists(file) ? flags : flags & ~PLACE_COVER);
    }
}

static bool is_old(const struct scope *scope, const char *path)
{
    uint64_t born = birth_of(path);
    return born && !is_fresh(born, scope->since);
}

/* A rename sets only the change time. */
static bool was_moved_in(const struct stat *status, uint64_t since)
{
    return is_fresh(time_of(status->st_ctim), since) &&
           time_of(status->st_ctim) != time_of(status->st_mtim);
}

/* Notes a git folder and settles its flags. False if that is no news. */
static bool enter(struct finds *finds, const struct git_repository *git, unsigned *flags)
{
    const struct scope *scope = finds->scope;
    struct stat status;
    if (finds->repository_count >= REPOSITORIES_MAX || map_get(&finds->git_folders, git->folder) ||
        !files_status(scope, git->folder, &status) || !S_ISDIR(status.st_mode) ||
        !is_reachable(finds, git->folder, S_IFDIR))
        return false;
    map_add(finds->arena, &finds->git_folders, git->folder);
    if (finds->repository_count >= COVERED_MAX)
        *flags &= ~PLACE_COVER;
    *flags &= ~PLACE_OLD;
    if (finds->moment > LAUNCHING && was_moved_in(&status, scope->since))
        *flags |= PLACE_SURE;
    if (finds->moment > LAUNCHING && !(*flags & PLACE_SURE) && is_old(scope, git->folder) &&
        is_old(scope, path_join(finds->arena, git->common, "objects")))
        *flags |= PLACE_OLD;
    *ARENA_PUSH(finds->arena, finds->repositories, finds->repository_count) =
        (struct repository){*git, *flags};
    return true;
}

/* A cover would keep git from removing a worktree that lies in the project. */
static bool is_removable(const struct git_repository *git)
{
    auto_arena struct arena scratch = {0};
    return !git->verified && text_equal(path_parent(&scratch, git->folder),
                                        path_join(&scratch, git->common, "worktrees"));
}

unsigned work_tree_flags(const struct finds *finds, const struct git_repository *git,
                         unsigned flags)
{
    const struct scope *scope = finds->scope;
    bool stays = scope->strict || list_has(strings_list(&scope->roots), git->top);
    return stays || !is_removable(git) ? flags : flags & ~PLACE_COVER;
}

static void find_own_files(struct finds *finds, const struct git_repository *git, unsigned flags)
{
    const char *folder = git->folder;
    bool linked = !text_equal(folder, git->common);
    unsigned watched = flags | (flags & PLACE_COVER ? PLACE_WATCH : 0);
    if (linked && git->verified && (flags & PLACE_COVER))
        find_path(finds, folder, "gitdir", KIND_CHECKED, flags);
    find_path(finds, folder, "commondir", KIND_POINTER,
              is_removable(git) ? watched & ~PLACE_COVER : watched);
    find_path(finds, folder, "config.worktree", KIND_CONFIG, watched);
    if (!linked) {
        find_path(finds, folder, "config", KIND_CONFIG, watched);
        find_path(finds, folder, "hooks", KIND_PRIVATE, flags & ~PLACE_WATCH);
    }
    if (finds->moment == ENDED)
        find_path(finds, folder, "rebase-merge/git-rebase-todo", KIND_LISTED, 0);
}

void find_repository(struct finds *finds, const struct git_repository *git, unsigned flags)
{
    unsigned passed = flags & (PLACE_COVER | PLACE_WATCH);
    if (!enter(finds, git, &flags))
        return;
    find_own_files(finds, git, flags | PLACE_ABSENT);
    if (finds->moment <= LAUNCHING)
        find_settings(finds, git, work_tree_flags(finds, git, flags));
    find_modules(finds, path_join(finds->arena, git->folder, "modules"), passed);
    if (text_equal(git->folder, git->common)) {
        find_worktrees(finds, git->common, passed);
        return;
    }
    const char *common = git->common;
    bool bare = !text_equal(path_name(common), ".git");
    find_repository(
        finds,
        &(struct git_repository){bare ? common : path_parent(finds->arena, common), common, common},
        passed);
}

/* Only a linked worktree's `commondir` is believed: any other is about to be taken away. */
static void find_reached(struct finds *finds, const char *top, const char *folder, unsigned flags)
{
    struct arena *arena = finds->arena;
    const char *list = path_parent(arena, folder);
    bool linked = text_equal(path_name(list), "worktrees") &&
                  path_exists(path_join(arena, folder, "commondir"));
    find_repository(
        finds, &(struct git_repository){top, folder, linked ? path_parent(arena, list) : folder},
        flags);
}

static bool has_head(struct finds *finds, const char *folder)
{
    struct stat status;
    return files_status(finds->scope, path_join(finds->arena, folder, "HEAD"), &status) &&
           !S_ISDIR(status.st_mode);
}

void find_repository_at(struct finds *finds, const char *top, unsigned flags)
{
    struct arena *arena = finds->arena;
    const char *pointer = path_join(arena, top, ".git");
    struct stat status;
    if (!map_get(&finds->git_folders, pointer) && files_status(finds->scope, pointer, &status) &&
        !is_excepted(finds->scope, pointer)) {
        const char *target = path_is_folder(pointer) ? path_real(arena, pointer)
                                                     : git_pointer_read(arena, pointer, "gitdir: ");
        bool redirected = !S_ISDIR(status.st_mode) && finds->moment > LAUNCHING &&
                          is_fresh(time_of(status.st_ctim), finds->scope->since);
        if (target && (S_ISDIR(status.st_mode) || has_head(finds, target)))
            find_reached(finds, top, target, flags | (redirected ? PLACE_SURE : 0));
    }
    /* Git takes the folder itself for a repository once `.git` is spoilt. */
    if (has_head(finds, top) && (path_exists(path_join(arena, top, "commondir")) ||
                                 (path_exists(path_join(arena, top, "objects")) &&
                                  path_exists(path_join(arena, top, "refs")))))
        find_reached(finds, top, top, flags);
}

/* A repository whose `.git`, if that is a file or a link, stays as it is. */
static void find_first(struct finds *finds, const struct git_repository *git)
{
    const char *pointer = path_join(finds->arena, git->top, ".git");
    if (!text_equal(pointer, git->folder) && !text_equal(git->top, git->folder)) {
        if (host_link_text(finds->arena, pointer))
            find_folder_link(finds, pointer, PLACE_COVER);
        else
            find_path(finds, "/", pointer, KIND_POINTER, PLACE_COVER);
    }
    find_repository(finds, git, PLACE_COVER);
    /* Git above the project may still run hooks that lie in it. */
    if (!map_get(&finds->git_folders, git->folder))
        find_settings(finds, git, PLACE_COVER);
}

/* A project that is no repository is often a folder of them. */
static void find_in_workspace(struct finds *finds)
{
    const char *project = finds->scope->project;
    auto_closedir DIR *folder = opendir(project);
    for (const struct dirent *item; folder && (item = readdir(folder));) {
        struct git_repository git;
        if (item->d_type == DT_DIR && item->d_name[0] != '.' &&
            git_repository_at(finds->arena, path_join(finds->arena, project, item->d_name), &git))
            find_first(finds, &git);
    }
}

/* The user's own files count where they lie in the project, as in one of dotfiles. */
static void find_shared_settings(struct finds *finds, const struct git_repository *git)
{
    const char *project = finds->scope->project;
    struct git_loader loader = {finds->arena, finds->scope->home, git, true};
    git_load(&loader, "/etc/gitconfig");
    git_load_user(&loader);
    for (size_t i = 0; i < loader.files.count; i++) {
        struct strings ways = {0};
        const char *real = link_chain(finds->arena, project, loader.files.items[i], &ways);
        bool in_project = real && path_within(real, project);
        for (size_t j = 0; j < ways.count; j++)
            in_project = in_project || path_within(ways.items[j], project);
        if (in_project)
            find_read_file(finds, project, loader.files.items[i], PLACE_COVER);
    }
    find_named_paths(finds, &loader.config, git->top, PLACE_COVER);
    if (!text_equal(git->top, project))
        find_named_paths(finds, &loader.config, project, PLACE_COVER);
    for (size_t i = 0; i < finds->repository_count; i++)
        if (!text_equal(finds->repositories[i].git.top, git->top))
            find_named_paths(
                finds, &loader.config, finds->repositories[i].git.top,
                work_tree_flags(finds, &finds->repositories[i].git, finds->repositories[i].flags));
}

void find_in_folders(struct finds *finds, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        struct git_repository git;
        if (!text_equal(folders->items[i], finds->scope->project) &&
            git_repository_find(finds->arena, folders->items[i], &git))
            find_first(finds, &git);
    }
}

void find_first_repositories(struct finds *finds)
{
    const char *project = finds->scope->project, *own = path_join(finds->arena, project, ".git");
    struct git_repository git = {project, own, own};
    bool found = git_repository_find(finds->arena, project, &git);
    if (found)
        find_first(finds, &git);
    if (!found || !text_equal(git.top, project))
        find_in_workspace(finds);
    find_in_folders(finds, &finds->scope->roots);
    find_in_folders(finds, &finds->scope->reviewed);
    find_shared_settings(finds, &git);
}
