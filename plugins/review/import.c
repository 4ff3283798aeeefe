#include "import.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/tree.h"
#include "helpers/glob.h"
#include "layer.h"
#include "observe.h"
#include "refs.h"
#include "reftable.h"

void import_exclude(struct buffer *lines, const struct map *values)
{
    for (size_t i = 0; i < values->count; i++)
        if (git_is_id(values->items[i].value))
            buffer_printf(lines, "^%s\n", values->items[i].value);
}

static void add_files(struct buffer *ids, const struct map *files, const struct map *start)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *value = files->items[i].value;
        if (text_equal(value, map_get(start, files->items[i].key)))
            continue;
        for (; value; value = text_after(strchr(value, '\n'), "\n")) {
            const char *id = strchr(value, ' ') + 1;
            if (!text_after(value, "160000"))
                buffer_printf(ids, "%.*s\n", (int)strcspn(id, " "), id);
        }
    }
}

static bool add_checkout(struct buffer *ids, struct checkout *checkout)
{
    const struct scan *scan = checkout->repository->scan;
    struct map start = {0};
    if (!checkout->group.selected)
        return true;
    if (*checkout_tip(checkout))
        buffer_printf(ids, "%s^{commit}\n", checkout_tip(checkout));
    if (!checkout->staged)
        return true;
    if (!observe_index(scan, checkout) || !observe_start_index(scan, checkout, &start))
        return false;
    /* A partial clone lacks the files that a sparse checkout skips. The commit stands for them. */
    struct git git = git_view(scan, checkout->repository);
    struct map tip = {0}, files = {0};
    if (checkout->skipped.count > 0 && !git_tree(&git, checkout_tip(checkout), &tip))
        return false;
    for (size_t i = 0; i < checkout->files.count; i++) {
        const struct pair *file = &checkout->files.items[i];
        if (!text_equal(file->value, map_get(&tip, file->key)))
            map_add(scan->store->arena, &files, file->key, file->value);
    }
    add_files(ids, &files, &start);
    return true;
}

/* A new worktree, and a merge or rebase that is not finished, name objects in their files. */
static void add_named_in_file(struct buffer *ids, struct git *git, const struct entry *entry)
{
    const struct store *store = entry->store;
    const char *inner = entry_within(entry, entry->repository->path);
    if (!entry_pending(entry) || !S_ISREG(entry->new) || text_after(inner, "modules/"))
        return;
    if (glob_match("worktrees/*/index", inner)) {
        struct map files = {0}, start = {0};
        const char *copy = git_copy_in(git, store->upper, entry->path, "worktree.index");
        if (copy && git_index(git, copy, git->folder, &files))
            add_files(ids, &files, &start);
    } else if (glob_match("worktrees/*/reftable/tables.list", inner)) {
        struct git view = reftable_view(store->tools, git->folder);
        if (!reftable_copy(&view, "", store, store->upper, entry->parent->parent->path))
            return;
        struct host_refs refs = refs_of_tables(&view);
        if (git_is_id(map_get(&refs.values, "HEAD")))
            buffer_printf(ids, "%s\n", map_get(&refs.values, "HEAD"));
    } else if (text_ends(inner, "HEAD") || text_ends(inner, "-head") || text_ends(inner, "/onto") ||
               text_ends(inner, "autostash") || text_ends(inner, "AUTOSTASH")) {
        struct strings lines = text_split(
            store->arena, layer_read(store->arena, store->upper, entry->path, REF_FILE_MAX, NULL),
            "\n");
        for (size_t i = 0; i < lines.count; i++)
            if (git_is_id(lines.items[i]) &&
                git_run(git, LIST("cat-file", "-e", lines.items[i]), NULL, NULL) == 0)
                buffer_printf(ids, "%s\n", lines.items[i]);
    }
}

static bool list_wanted(struct buffer *ids, struct repository *repository)
{
    for (size_t i = 0; i < repository->ref_count; i++) {
        const struct ref *ref = &repository->refs[i];
        if (ref->selected && ref_changed(ref) && git_is_id(ref->inside))
            buffer_printf(ids, "%s\n", ref->inside);
    }
    for (size_t i = 0; repository->named_in_files && i < repository->scan->count; i++) {
        const struct entry *entry = repository->scan->entries[i];
        struct git git = git_view(repository->scan, repository);
        if (entry->selected && entry->repository == repository)
            add_named_in_file(ids, &git, entry);
    }
    for (size_t i = 0; i < repository->checkout_count; i++)
        if (!add_checkout(ids, repository->checkouts[i]))
            return false;
    return true;
}

static bool is_complete(struct git *git, const struct buffer *wanted)
{
    return git_run(git, LIST("rev-list", "--objects", "--quiet", "--stdin"), wanted, NULL) == 0;
}

/* A partial clone fetches trees and files only when it needs them, so neither side has them all. */
static bool is_partial(const struct repository *repository)
{
    struct arena *arena = repository->store->arena;
    struct strings names = {0};
    folder_list(arena, path_join(arena, repository->common, "objects/pack"), &names);
    for (size_t i = 0; i < names.count; i++)
        if (text_ends(names.items[i], ".promisor"))
            return true;
    return false;
}

/* The list of commits whose parents are missing, if a shallow fetch inside added to it; or NULL.
 * One that the host has stays out, or its next gc would drop what came before. */
static const char *grown_shallow(struct git *host, const struct repository *repository)
{
    const struct store *store = repository->store;
    const char *path = path_join(store->arena, repository->path, "shallow");
    struct strings inside = text_split(
        store->arena, layer_read(store->arena, store->upper, path, REF_LIST_MAX, NULL), "\n");
    struct strings all = text_split(
        store->arena, layer_read(store->arena, store->host, path, REF_LIST_MAX, NULL), "\n");
    size_t before = all.count;
    for (size_t i = 0; i < inside.count; i++)
        if (git_is_id(inside.items[i]) && !list_has(strings_list(&all), inside.items[i]) &&
            git_run(host, LIST("cat-file", "-e", inside.items[i]), NULL, NULL) == 1)
            strings_add(store->arena, &all, inside.items[i]);
    return all.count == before
               ? NULL
               : arena_printf(store->arena, "%s\n", text_join(store->arena, all.items, "\n"));
}

/* Git removes files of this name that a crash left. */
static int install(int folder, const char *from, const char *name)
{
    const char *draft = "tmp_pack_hutch";
    unlinkat(folder, draft, 0);
    int result = layer_copy(AT_FDCWD, from, folder, draft);
    auto_close int fd = result < 0 ? -1 : tree_open(folder, draft, O_RDONLY);
    if (result == 0 &&
        (fsync(fd) < 0 || renameat(folder, draft, folder, name) < 0 || fsync(folder) < 0))
        result = -errno;
    if (result < 0)
        unlinkat(folder, draft, 0);
    return result;
}

/* A pack counts once its index is there. */
static int install_pack(const struct repository *repository, const char *stem, const char *shallow)
{
    struct arena *arena = repository->store->arena;
    const char *path = path_join(arena, repository->common, "objects/pack");
    int result = shallow ? file_replace(path_join(arena, repository->common, "shallow"), shallow,
                                        strlen(shallow), 0644)
                         : 0;
    mkdir(path, 0777);
    auto_close int folder = tree_open(AT_FDCWD, path, O_DIRECTORY);
    if (folder < 0)
        return -errno;
    for (const char *const *end = LIST("pack", "promisor", "idx"); result == 0 && *end; end++) {
        const char *file = arena_printf(arena, "%s.%s", stem, *end);
        if (!text_equal(*end, "promisor") || path_exists(file))
            result = install(folder, file, path_name(file));
    }
    return result;
}

/* Makes the pack "made-NAME" in the view, and returns NAME. */
static const char *make_pack(struct git *both, const struct buffer *wanted, bool partial)
{
    const char *missing = partial ? "--missing=allow-any" : "--missing=error";
    const char *made =
        git_text(both, LIST("pack-objects", "--revs", "--quiet", missing, "made"), wanted);
    return made ? text_trim(both->tools->arena, made) : NULL;
}

/* Trees and files may be missing. An empty file beside the pack tells git to fetch them. */
static bool check_partial_pack(struct git *host, const char *stem, const struct buffer *wanted)
{
    struct arena *arena = host->tools->arena;
    const char *pack = arena_printf(arena, "%s.pack", stem);
    return tools_write(arena_printf(arena, "%s.promisor", stem), "", 0) == 0 &&
           git_text(host, LIST("index-pack", "--fsck-objects", pack), NULL) &&
           git_text(host, LIST("rev-list", "--quiet", "--stdin"), wanted);
}

/* index-pack works out each object's name from its content, and checks its form and its links. */
static const char *transfer(struct repository *repository, struct git *host,
                            const struct buffer *wanted)
{
    struct arena *arena = repository->store->arena;
    struct git both = git_view(repository->scan, repository);
    const char *shallow = grown_shallow(host, repository);
    for (const char *const *view = LIST(both.folder, host->folder); shallow && *view; view++)
        tools_write(path_join(arena, *view, "shallow"), shallow, strlen(shallow));
    bool partial = is_partial(repository);
    const char *made = make_pack(&both, wanted, partial);
    if (!made)
        return both.error;
    const char *stem = arena_printf(arena, "%s/objects/pack/pack-%s", host->folder, made);
    const char *pack = arena_printf(arena, "%s.pack", stem);
    if (rename(arena_printf(arena, "%s/made-%s.pack", both.folder, made), pack) < 0)
        return strerror(errno);
    bool whole =
        git_text(host, LIST("index-pack", "--strict=zeroPaddedFilemode=ignore", pack), NULL) &&
        is_complete(host, wanted);
    if (!whole && !(partial && check_partial_pack(host, stem, wanted)))
        return host->error;
    int result = install_pack(repository, stem, shallow);
    return result < 0 ? strerror(-result) : NULL;
}

void import_objects(struct repository *repository)
{
    struct store *store = repository->store;
    auto_buffer struct buffer wanted = {0};
    const char *error = list_wanted(&wanted, repository) ? NULL : "git cannot read the index";
    if (!error && wanted.size > 0) {
        struct host_refs refs = refs_of_host(store->tools, repository->common);
        struct git host = git_host_view(store->tools, repository->common);
        import_exclude(&wanted, &refs.values);
        error = is_complete(&host, &wanted) ? NULL : transfer(repository, &host, &wanted);
        /* A file of the layer may pass for an object that the host has. */
        repository->view = error ? repository->view : host.folder;
    }
    if (error)
        repository->obstacle =
            arena_printf(store->arena, "its objects could not be added (%s)", error);
}

const char *import_check_folder(const struct scan *scan, const struct entry *folder)
{
    struct store *store = scan->store;
    if (!S_ISDIR(folder->new) || !scan_find(scan, path_join(store->arena, folder->path, "objects")))
        return NULL;
    struct git git = git_host_view(store->tools, NULL);
    const char *config =
        layer_read(store->arena, folder->old ? store->host : store->upper,
                   path_join(store->arena, folder->path, "config"), REF_LIST_MAX, NULL);
    git_use_format(&git, config);
    git_borrow(&git, scan, folder->path);
    if (git_run(&git, LIST("fsck", "--no-dangling", "--no-progress"), NULL, NULL) == 0)
        return NULL;
    return arena_printf(store->arena, "its objects did not pass the check (%s)", git.error);
}
