/* Takes out of a git folder whatever the sandbox put there for git to run. */
#include "guard.h"
#include "helpers/git_index.h"

/* Links can make a repository its own submodule, many times over. */
enum { VISITS_MAX = 4096, DEPTH_MAX = 16 };

struct visit {
    struct guard *guard;
    struct arena arena;
    struct strings tops; /* work trees that were or will be inspected */
    const char *top;     /* the one whose index is being read */
};

bool is_fresh(const struct guard *guard, const struct stat *status)
{
    const struct timespec *stamp = &status->st_ctim;
    /* Some file systems keep whole seconds. */
    return stamp->tv_sec > guard->started.tv_sec ||
           (stamp->tv_sec == guard->started.tv_sec &&
            (stamp->tv_nsec == 0 || stamp->tv_nsec >= guard->started.tv_nsec));
}

/* A folder that was renamed brings old files along. Only its own change time shows that. */
static bool was_moved_in(const struct guard *guard, const struct stat *status)
{
    return is_fresh(guard, status) && (status->st_ctim.tv_sec != status->st_mtim.tv_sec ||
                                       status->st_ctim.tv_nsec != status->st_mtim.tv_nsec);
}

static bool is_suspect(struct guard *guard, const char *path, bool all, struct stat *status)
{
    return aside_find(guard, path, status) && (all || is_fresh(guard, status)) &&
           is_unguarded(guard, path);
}

static void inspect_hooks(struct guard *guard, struct arena *arena, const char *hooks, bool all)
{
    struct stat status;
    struct strings names = {0};
    if (lstat(hooks, &status) < 0 || !is_unguarded(guard, hooks))
        return;
    if (!S_ISDIR(status.st_mode) || folder_list(arena, hooks, &names) < 0) {
        if (all || is_fresh(guard, &status))
            aside_move(guard, hooks);
        return;
    }
    all = all || was_moved_in(guard, &status);
    for (size_t i = 0; i < names.count; i++) {
        const char *hook = path_join(arena, hooks, names.items[i]);
        /* No hook has a dot in its name: these are samples, or were set aside here. */
        if (!strchr(names.items[i], '.') && is_suspect(guard, hook, all, &status))
            aside_move(guard, hook);
    }
}

/* Only a linked worktree has this file, and it names the repository that lists the worktree. */
static void inspect_commondir(struct guard *guard, struct arena *arena, const char *folder,
                              bool all)
{
    const char *file = path_join(arena, folder, "commondir"), *list = path_parent(arena, folder);
    struct stat status;
    if (!is_suspect(guard, file, all, &status))
        return;
    char *text = NULL;
    bool usual = text_equal(path_name(list), "worktrees") &&
                 aside_read(guard, arena, file, &text) == 0 &&
                 list_has(LIST("", "../..", "../..\n"), text);
    if (!usual)
        aside_move(guard, file);
}

static void inspect_tree(struct guard *guard, const char *folder, bool all, unsigned depth);

static void inspect_children(struct guard *guard, struct arena *arena, const char *folder, bool all,
                             unsigned depth)
{
    const char *list = path_join(arena, folder, "worktrees");
    struct strings children = layout_modules(guard, arena, path_join(arena, folder, "modules"));
    struct strings names = {0};
    struct stat status;
    if (lstat(list, &status) == 0 && S_ISLNK(status.st_mode))
        strings_add(arena, &children, list);
    else
        aside_list(guard, arena, list, &names);
    for (size_t i = 0; i < names.count; i++)
        strings_add(arena, &children, path_join(arena, list, names.items[i]));

    for (size_t i = 0; i < children.count; i++) {
        const char *child = children.items[i];
        if (!aside_find(guard, child, &status) || protect_find(guard, child, GIT_FOLDER) ||
            protect_find(guard, child, FOREIGN))
            continue;
        if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX)
            inspect_tree(guard, child, all && is_fresh(guard, &status), depth + 1);
        else if (!S_ISREG(status.st_mode) && is_suspect(guard, child, false, &status))
            aside_move(guard, child);
    }
}

static void inspect_tree(struct guard *guard, const char *folder, bool all, unsigned depth)
{
    auto_arena struct arena arena = {0};
    struct stat status;
    if (!aside_find(guard, folder, &status) || !S_ISDIR(status.st_mode))
        return;
    all = all || (was_moved_in(guard, &status) && !protect_find(guard, folder, FOREIGN));
    const char *config = path_join(&arena, folder, "config");
    inspect_commondir(guard, &arena, folder, all);
    for (const char *const *file = LIST(config, path_join(&arena, folder, "config.worktree"));
         *file; file++)
        if (is_suspect(guard, *file, all, &status))
            settings_clean(guard, *file, "");
    inspect_hooks(guard, &arena, path_join(&arena, folder, "hooks"), all);
    inspect_children(guard, &arena, folder, all, depth);
}

void inspect_folder(struct guard *guard, const char *folder, bool all)
{
    inspect_tree(guard, folder, all, 0);
}

/* A git folder that is reached from `top`, and the one that its `commondir` still names. */
static void inspect_reached(struct visit *visit, const char *top, const char *folder, bool all)
{
    struct guard *guard = visit->guard;
    struct arena *arena = &visit->arena;
    const char *list = path_parent(arena, folder);
    bool linked = text_equal(path_name(list), "worktrees") &&
                  path_exists(path_join(arena, folder, "commondir"));
    for (const char *const *at = LIST(folder, linked ? path_parent(arena, list) : NULL); *at;
         at++) {
        if (protect_find(guard, *at, GIT_FOLDER) || protect_find(guard, *at, FOREIGN))
            continue;
        follow(guard, top, *at);
        follow(guard, top, path_join(arena, *at, "hooks"));
        inspect_folder(guard, *at, all && *at == folder);
    }
}

static void inspect_work_tree(struct visit *visit, const char *top)
{
    struct guard *guard = visit->guard;
    struct arena *arena = &visit->arena;
    const char *pointer = path_join(arena, top, ".git");
    struct stat status;
    if (lstat(pointer, &status) == 0 && !is_excepted(guard, pointer)) {
        bool folder = S_ISDIR(status.st_mode);
        const char *target = path_is_folder(pointer) ? path_real(arena, pointer)
                                                     : git_pointer_read(arena, pointer, "gitdir: ");
        if (target)
            inspect_reached(visit, top, target, !folder && is_fresh(guard, &status));
    }
    if (lstat(path_join(arena, top, "HEAD"), &status) < 0 || S_ISDIR(status.st_mode))
        return;
    follow(guard, top, top);
    if (path_exists(path_join(arena, top, "commondir")) ||
        (path_exists(path_join(arena, top, "objects")) &&
         path_exists(path_join(arena, top, "refs"))))
        inspect_reached(visit, top, top, false);
}

static bool add_gitlink(const char *name, bool gitlink, void *data)
{
    struct visit *visit = data;
    if (!gitlink)
        return true;
    if (!*name || visit->tops.count >= VISITS_MAX) {
        visit->guard->search_all = true;
        return visit->tops.count < VISITS_MAX;
    }
    const char *top = path_real(&visit->arena, path_join(&visit->arena, visit->top, name));
    if (!list_has(strings_list(&visit->tops), top))
        strings_add(&visit->arena, &visit->tops, top);
    return true;
}

static void read_index(struct visit *visit, const char *top, uint64_t small)
{
    struct git_repository repository = {0};
    struct stat status;
    if (!git_repository_at(&visit->arena, top, &repository))
        return;
    const char *index = path_join(&visit->arena, repository.folder, "index");
    if (lstat(index, &status) < 0 ||
        ((uint64_t)status.st_size > small && !is_fresh(visit->guard, &status)))
        return;
    visit->top = top;
    if (git_index_visit(&repository, add_gitlink, visit) < 0)
        visit->guard->search_all = true;
}

static void visit_tops(struct guard *guard, const char *top, bool inspect_first, uint64_t small)
{
    struct visit visit = {guard};
    strings_add(&visit.arena, &visit.tops, top);
    for (size_t i = 0; i < visit.tops.count; i++) {
        const char *at = visit.tops.items[i];
        if (i > 0 && !is_exposed(guard, at))
            continue;
        if (i > 0) {
            aside_find(guard, path_join(&visit.arena, at, ".git"), &(struct stat){0});
            follow(guard, at, at);
        }
        if (i > 0 || inspect_first)
            inspect_work_tree(&visit, at);
        /* The index of a guarded repository has its own turn. */
        if ((i == 0 && !inspect_first) ||
            !protect_find(guard, path_join(&visit.arena, at, ".git/index"), INDEX))
            read_index(&visit, at, small);
    }
    arena_free(&visit.arena);
}

void inspect_top(struct guard *guard, const char *top)
{
    visit_tops(guard, top, true, 0);
}

void inspect_index(struct guard *guard, const char *top, uint64_t small)
{
    visit_tops(guard, top, false, small);
}
