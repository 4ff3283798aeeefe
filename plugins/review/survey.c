#include "survey.h"

#include "helpers/glob.h"
#include "hold.h"
#include "layer.h"
#include "observe.h"
#include "refs.h"

#define SHARED_DATA                                                                                \
    LIST("objects/**", "refs/**", "logs/**", "packed-refs", "shallow", "info/refs", "gc.*",        \
         "lfs/tmp/**", "lfs/incomplete/**")
#define CHECKOUT_DATA                                                                              \
    LIST("HEAD", "index", "sharedindex.*", "logs/**", "*.lock", "ORIG_HEAD", "FETCH_HEAD",         \
         "AUTO_MERGE", "reftable/**", "*_EDITMSG")
#define UNFINISHED_WORK                                                                            \
    LIST("*_HEAD", "MERGE_*", "SQUASH_MSG", "BISECT_*", "rebase-*/**", "sequencer/**")
/* What git runs, or what leads it to another folder. */
#define RUN_BY_GIT                                                                                 \
    LIST("config/**", "config.worktree/**", "commondir/**", "hooks/**",                            \
         "objects/info/*alternates", "rebase-merge/git-rebase-todo", "rebase-merge/strategy",      \
         "sequencer/opts")

static bool matches_any(const char *const *globs, const char *path)
{
    for (; *globs; globs++)
        if (glob_match(*globs, path))
            return true;
    return false;
}

/* The checkout that a path in a repository's folder belongs to, and its name there. */
static struct checkout *owner_of(const struct repository *repository, const char **name)
{
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        const char *rest = *checkout->prefix ? text_after(*name, checkout->prefix) : NULL;
        if (rest) {
            *name = rest;
            return checkout;
        }
    }
    return text_after(*name, "worktrees/") ? NULL : repository_checkout(repository, "");
}

static bool has_child(const struct scan *scan, const struct entry *folder, const char *name)
{
    return scan_find(scan, path_join(scan->store->arena, folder->path, name)) != NULL;
}

/* Marks the tops of the git folders that are new, removed, or have a format that is not files. */
static void find_git_folders(const struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i], *parent = entry->parent;
        const char *name = path_name(entry->path);
        if (text_equal(name, ".git") && (S_ISDIR(entry->new) || S_ISDIR(entry->old)))
            entry->git_folder = entry;
        if (parent && text_equal(name, "HEAD") && !(entry->old && S_ISREG(entry->new)) &&
            (has_child(scan, parent, "objects") || has_child(scan, parent, "commondir") ||
             has_child(scan, parent, "gitdir")))
            parent->git_folder = parent;
    }
}

static void mark_in_repository(struct entry *entry)
{
    struct repository *repository = entry->repository;
    const char *inner = entry_within(entry, repository->path), *name = inner;
    struct checkout *checkout = owner_of(repository, &name);
    bool file = !entry->git_folder && checkout;
    entry->git_data = file && (matches_any(SHARED_DATA, inner) || matches_any(CHECKOUT_DATA, name));
    entry->large_file = file && path_within(inner, "lfs/objects");
    entry->git_data |=
        (entry->large_file && entry->old && !(S_ISDIR(entry->old) && S_ISDIR(entry->new))) ||
        (file && !entry->new &&text_equal(inner, "lfs"));
    if (!entry_pending(entry) || !entry->new)
        return;
    repository->named_in_files |= text_ends(name, "HEAD") && !text_after(inner, "modules/");
    checkout = file && matches_any(UNFINISHED_WORK, name) ? checkout : NULL;
    if (checkout)
        checkout->busy = true;
}

static void mark_role(struct entry *entry)
{
    const struct entry *parent = entry->parent;
    struct repository *own = NULL;
    if (!parent)
        entry->repository = store_repository(entry->store, "");
    else
        entry->repository = parent->repository;
    if (S_ISDIR(entry->old) && (own = store_repository(entry->store, entry->path))) {
        entry->repository = own;
        entry->git_folder = own->missing ? entry : NULL;
    } else if (parent && !entry->git_folder) {
        entry->git_folder = parent->git_folder;
    }
    if (entry->repository && !entry->repository->missing)
        mark_in_repository(entry);
    /* Objects are never deleted from a repository that stays. */
    const struct entry *top = entry->git_folder;
    if (top && S_ISDIR(top->new) && !entry->new &&
        !(entry->repository && entry->repository->missing) &&
        path_within(entry_within(entry, top->path), "objects"))
        entry->git_data = true;
    /* A git that was still at work when the run ended left it. */
    entry->git_data |= top && !entry->old && S_ISREG(entry->new) && text_ends(entry->path, ".lock");
}

/* Its path in the nearest git folder, or NULL. */
static const char *git_name(const struct entry *entry)
{
    if (entry->git_folder)
        return entry_within(entry, entry->git_folder->path);
    return entry->repository ? entry_within(entry, entry->repository->path) : NULL;
}

static bool is_run_by_git(const char *name)
{
    bool below = text_after(name, "modules/") || text_after(name, "worktrees/");
    for (const char *rest = name; rest; rest = below ? text_after(strchr(rest, '/'), "/") : NULL)
        if (matches_any(RUN_BY_GIT, rest))
            return true;
    return false;
}

/* Whether it goes with a repository, or with a worktree whose files the sandbox could not see. */
static bool removes_history(const struct entry *entry)
{
    const struct repository *repository = entry->repository;
    if (!repository || entry->new)
        return false;
    const char *name = entry_within(entry, repository->path);
    name = S_ISDIR(entry->old) ? arena_printf(entry->store->arena, "%s/", name) : name;
    const struct checkout *checkout = owner_of(repository, &name);
    return repository->missing || (checkout && checkout->removed && checkout_is_hidden(checkout));
}

/* A `.git` file that leads to a submodule's or worktree's folder, where all that runs is held. */
static bool is_plain_pointer(const struct entry *entry)
{
    struct arena *arena = entry->store->arena;
    const char *text = layer_read(arena, entry->store->upper, entry->path, REF_FILE_MAX, NULL);
    const char *path = text_after(text, "gitdir: "), *rest = path;
    while (text_after(rest, "../"))
        rest += strlen("../");
    if (!path || *path == '~' || strstr(rest, "..") || !text_ends(path, "\n") ||
        strchr(path, '\n')[1])
        return false;
    path = path_expand(arena, arena_copy(arena, path, strlen(path) - 1), "/",
                       path_parent(arena, entry_host_path(entry)));
    const char *inner = path_within(path, entry->store->folder);
    return inner && matches_any(LIST("**/.git/modules/*/**", "**/.git/worktrees/*"), inner);
}

/* The files that make a submodule or worktree come and go, the end of a rebase, and hooks that git
 * never runs. */
static bool is_harmless(const struct entry *entry)
{
    const char *name = git_name(entry);
    if (text_equal(path_name(entry->path), ".git"))
        return (S_ISREG(entry->old) && !entry->new) ||
               (!entry->old && S_ISREG(entry->new) && is_plain_pointer(entry));
    if (!name)
        return false;
    if (!entry->git_folder)
        return !entry->new &&matches_any(LIST("**/rebase-merge/*", "**/sequencer/*"), name);
    if (!entry->git_folder->new)
        return true;
    if (entry->old || !S_ISREG(entry->new))
        return false;
    if (!text_equal(name, "commondir"))
        return glob_match("hooks/*.sample", name);
    return entry->repository &&
           glob_match("worktrees/*/commondir", entry_within(entry, entry->repository->path)) &&
           text_equal(layer_read(entry->store->arena, entry->store->upper, entry->path,
                                 REF_FILE_MAX, NULL),
                      "../..\n");
}

static bool git_would_obey(const struct entry *entry)
{
    const char *name = git_name(entry);
    if (!entry->new ? S_ISDIR(entry->old) : S_ISDIR(entry->new))
        return false;
    /* With a HEAD, a folder that the host has may turn into a repository, settings and all. */
    if (text_equal(path_name(entry->path), "HEAD") && !entry->old && !entry->repository &&
        (!entry->parent || (S_ISDIR(entry->parent->old) && entry->git_folder == entry->parent)))
        return true;
    return text_equal(path_name(entry->path), ".git") ||
           (name && entry->old && text_equal(path_name(name), "gitdir")) ||
           (name && (S_ISLNK(entry->new) || is_run_by_git(name)));
}

/* Matching every glob against every file would be slow, and few paths share a name with one. */
struct sieve {
    struct map names;
    struct strings nameless;
};

static struct sieve make_sieve(const struct store *store)
{
    struct sieve sieve = {0};
    const char *folder = glob_quote(store->arena, store->folder);
    for (size_t i = 0; i < store->hold.count; i++) {
        const char *glob = store->hold.items[i];
        struct strings parts = text_split(store->arena, path_within(glob, folder), "/");
        size_t first = 0;
        while (first < parts.count && strpbrk(parts.items[first], "*?[\\"))
            first++;
        if (first < parts.count)
            map_add(store->arena, &sieve.names, parts.items[first], "");
        else
            strings_add(store->arena, &sieve.nameless, glob);
    }
    map_sort(&sieve.names);
    return sieve;
}

static bool is_held(const struct entry *entry, const struct sieve *sieve)
{
    const struct store *store = entry->store;
    if (text_equal(path_name(entry->path), ".hutch.json") || removes_history(entry))
        return true;
    if (store->hold.count == 0 || is_harmless(entry))
        return false;
    auto_arena struct arena scratch = {0};
    bool all = entry->suspect || S_ISLNK(entry->new);
    const char *const *globs = strings_list(all ? &store->hold : &sieve->nameless);
    bool obeyed = git_would_obey(entry);
    if (!obeyed && !*globs)
        return false;
    const char *path = path_join(&scratch, store->folder, entry->path);
    return (obeyed || hold_covers(globs, path, entry->old, entry->new)) &&
           !matches_any(strings_list(&store->except), path);
}

bool survey_releases(const struct entry *folder, const struct entry *entry)
{
    const char *name = git_name(folder);
    return hold_covers_tree(strings_list(&folder->store->hold), entry_host_path(folder)) ||
           (name && is_run_by_git(name)) || (folder->git_folder == folder && !entry->new);
}

static struct checkout *checkout_at(const struct store *store, const char *top)
{
    for (size_t i = 0; i < store->repository_count; i++) {
        const struct repository *repository = store->repositories[i];
        for (size_t j = 0; !repository->missing && j < repository->checkout_count; j++)
            if (text_equal(repository->checkouts[j]->top, top))
                return repository->checkouts[j];
    }
    return NULL;
}

static void tie_files(const struct scan *scan, const struct scan *other, struct checkout *checkout)
{
    struct map start = {0};
    observe_index(other, checkout);
    if (checkout->staged)
        observe_start_index(other, checkout, &start);
    const char *skipped = NULL;
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        const char *path = entry_host_path(entry), *name = git_name(entry);
        if (name && entry->repository == checkout->repository && !entry->git_folder &&
            owner_of(entry->repository, &name) == checkout && matches_any(UNFINISHED_WORK, name)) {
            entry->checkout = checkout;
            entry->tracked = true;
        }
        const char *inner = name ? NULL : path_within(path, checkout->top);
        if (!inner || !*inner || (skipped && path_within(path, skipped)))
            continue;
        if (S_ISDIR(entry->old) && checkout_at(other->store, path)) {
            skipped = path;
            continue;
        }
        entry->checkout = checkout;
        entry->tracked = map_get(&checkout->files, inner) || map_get(&start, inner);
    }
}

void survey_checkouts(const struct scan *scan, const struct scan *other)
{
    for (size_t i = 0; i < other->store->repository_count; i++) {
        const struct repository *repository = other->store->repositories[i];
        for (size_t j = 0; !repository->missing && j < repository->checkout_count; j++)
            if (repository->checkouts[j]->top && checkout_changed(repository->checkouts[j]))
                tie_files(scan, other, repository->checkouts[j]);
    }
}

int survey(struct store *store, struct scan *scan)
{
    int result = scan_store(store, scan);
    if (result < 0 || (result = observe_repositories(scan)) < 0)
        return result;
    find_git_folders(scan);
    for (size_t i = 0; i < store->repository_count; i++)
        store->repositories[i]->named_in_files = false;
    struct sieve sieve = make_sieve(store);
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        mark_role(entry);
        entry->suspect = (entry->parent && entry->parent->suspect) ||
                         map_get(&sieve.names, path_name(entry->path));
        entry->held = entry_pending(entry) && !store->undoes && is_held(entry, &sieve);
    }
    survey_checkouts(scan, scan);
    return 0;
}
