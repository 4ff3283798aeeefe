#include "start.h"

#include <fcntl.h>

#include "common/tree.h"
#include "discover.h"
#include "helpers/git_repository.h"
#include "layer.h"
#include "observe.h"
#include "origin.h"
#include "publish.h"
#include "reftable.h"

int start_keep_index(struct store *store, const char *git_folder)
{
    const char *copy = store_file(store, "start", git_folder);
    const char *index = path_join(store->arena, git_folder, "index");
    unlink(copy);
    int result = folder_make(path_parent(store->arena, copy));
    if (result == 0 && path_exists(index))
        result = layer_copy(AT_FDCWD, index, AT_FDCWD, copy);
    return result < 0 ? store_fail(store, -result, "copy %s to %s", index, store->path) : 0;
}

static struct strings refs_of_changed_checkouts(struct arena *arena,
                                                const struct repository *repository)
{
    struct strings names = {0};
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct ref *head = checkout_head(repository->checkouts[i]);
        if (!head || !checkout_changed(repository->checkouts[i]))
            continue;
        strings_add(arena, &names, head->name);
        if (text_after(head->inside, "ref: "))
            strings_add(arena, &names, text_after(head->inside, "ref: "));
    }
    return names;
}

/* What the sandbox has not changed, it now finds as the host has it. */
static void follow_host(struct arena *arena, struct repository *repository,
                        const struct host_refs *host)
{
    struct strings stay = refs_of_changed_checkouts(arena, repository);
    repository_add_all(arena, repository, &host->values);
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        ref->host = map_text(&host->values, ref->name);
        if ((!ref_changed(ref) && !list_has(strings_list(&stay), ref->name)) ||
            text_equal(ref->inside, ref->host))
            ref->base = ref->inside = ref->host;
        ref->packed = map_text(&host->packed, ref->name);
        if (ref_is_stash(ref) && *ref->host)
            ref->note = map_get(&host->notes, ref->name);
    }
}

static const char *file_of(const struct repository *repository, const char *name)
{
    return path_join(repository->store->arena, repository->path, name);
}

/* The host's come first. */
static int lay_stashes(const struct repository *repository)
{
    struct store *store = repository->store;
    struct map stashes = {0};
    bool changed = false;
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++) {
        changed |= ref_is_stash(ref) && !text_equal(ref->inside, ref->host);
        if (ref_is_stash(ref) && *ref->inside && ref->note)
            map_add(store->arena, &stashes,
                    arena_printf(store->arena, "%d%s", !*ref->host, ref->note), ref->inside);
    }
    const char *log = file_of(repository, "logs/refs/stash"),
               *tip = file_of(repository, "refs/stash");
    if (!changed)
        return layer_drop(store, log);
    map_sort(&stashes);
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < stashes.count; i++)
        buffer_printf(&text, "%s\n", strchr(stashes.items[i].key, ' ') + 1);
    int result = layer_write(store, log, buffer_text(&text));
    if (result < 0 || stashes.count == 0)
        return result < 0 ? result : layer_delete(store, tip);
    return layer_write(store, tip,
                       arena_printf(store->arena, "%s\n", stashes.items[stashes.count - 1].value));
}

static int lay_refs(const struct repository *repository)
{
    struct store *store = repository->store;
    auto_buffer struct buffer packed = {0};
    bool repack = false;
    int result = layer_drop(store, file_of(repository, "refs"));
    for (size_t i = 0; result == 0 && i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        const char *path = file_of(repository, ref->name);
        bool differs = !ref_is_stash(ref) && !text_equal(ref->inside, ref->host);
        ref->laid = differs && *ref->inside;
        if (ref->laid)
            result = layer_write(store, path, arena_printf(store->arena, "%s\n", ref->inside));
        else if (differs)
            result = layer_delete(store, path);
        if (differs && !ref->laid && *ref->packed) {
            repack = true;
            ref->packed = "";
        }
        if (*ref->packed)
            buffer_printf(&packed, "%s %s\n", ref->packed, ref->name);
    }
    const char *list = file_of(repository, "packed-refs");
    if (result == 0)
        result = repack ? layer_write(store, list, buffer_text(&packed)) : layer_drop(store, list);
    return result < 0 ? result : lay_stashes(repository);
}

/* The sandbox does not see a new ref of the host's that cannot exist beside one of its own. */
static void hide_clashes(const struct repository *repository)
{
    const struct ref *end = repository->refs + repository->ref_count;
    for (const struct ref *own = repository->refs; own < end; own++)
        for (struct ref *ref = repository->refs; *own->inside && !*own->host && ref < end; ref++)
            if (!ref_changed(ref) && judge_clash(own->name, ref->name))
                ref->base = ref->inside = "";
}

static struct updates differences(struct repository *repository)
{
    struct updates updates = {repository};
    hide_clashes(repository);
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++)
        if (!text_equal(ref->inside, ref->host) && (*ref->host || !ref_is_head(ref)))
            *ARENA_PUSH(repository->store->arena, updates.items, updates.count) =
                (struct update){ref->name, ref->host, ref->inside, ref->note};
    return updates;
}

static bool has_stack(const struct checkout *checkout)
{
    return !checkout->removed &&
           reftable_is_used(checkout->repository->store->arena, checkout_host_file(checkout, ""));
}

/* The sandbox gets whole stacks of its own, as the host removes tables when it merges them. */
static struct host_refs copy_tables(struct git *view, const struct repository *repository)
{
    const struct store *store = repository->store;
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct checkout *checkout = repository->checkouts[i];
        if (has_stack(checkout) &&
            !reftable_copy(view, checkout->prefix, store, store->host, checkout_file(checkout, "")))
            return (struct host_refs){.error = view->error};
    }
    return refs_of_tables(view);
}

/* A value that the sandbox does not find would pass for its change when the run ends. */
static bool restore(struct git *view, const struct updates *updates)
{
    if (!publish_in_view(view, updates))
        return false;
    struct host_refs now = refs_of_tables(view);
    for (const struct update *at = updates->items; at < updates->items + updates->count; at++)
        if (git_is_id(at->new) && !text_equal(map_text(&now.values, at->name), at->new)) {
            view->error = now.error ? now.error : at->name;
            return false;
        }
    return true;
}

static int start_tables(const struct scan *scan, struct repository *repository)
{
    struct store *store = scan->store;
    struct git view = reftable_view(store->tools, git_view(scan, repository).folder);
    struct host_refs host = copy_tables(&view, repository);
    if (host.error)
        return store_fail(store, ECANCELED, "read the refs of %s: %s", repository->common,
                          host.error);
    follow_host(store->arena, repository, &host);
    struct updates updates = differences(repository);
    if (updates.count > 0 && !restore(&view, &updates))
        return store_fail(store, ECANCELED, "restore the sandbox's refs of %s: %s",
                          repository->common, view.error);
    int result = 0;
    for (size_t i = 0; result == 0 && i < repository->checkout_count; i++)
        if (has_stack(repository->checkouts[i]))
            result = reftable_lay(&view, repository->checkouts[i]->prefix, store,
                                  checkout_file(repository->checkouts[i], ""));
    return result;
}

static int start_files(const struct scan *scan, struct repository *repository)
{
    struct host_refs host = refs_of_host(scan->store->tools, repository->common);
    follow_host(scan->store->arena, repository, &host);
    return lay_refs(repository);
}

static int start_repository(const struct scan *scan, struct repository *repository)
{
    struct store *store = scan->store;
    bool *changed = arena_alloc(store->arena, repository->checkout_count);
    for (size_t i = 0; i < repository->checkout_count; i++)
        changed[i] = checkout_changed(repository->checkouts[i]);
    bool tables = reftable_is_used(store->arena, repository->common);
    int result = (tables ? start_tables : start_files)(scan, repository);
    if (result < 0)
        return store_fail(store, -result, "write the refs of %s to %s", repository->common,
                          store->path);
    for (size_t i = 0; result == 0 && i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        const char *folder = checkout_host_file(checkout, "");
        if (!changed[i])
            checkout->commit = checkout_tip(checkout);
        if (!checkout->staged)
            result = start_keep_index(store, folder);
        if (checkout->top && path_within(checkout->top, store->folder))
            origin_keep_edits(store,
                              &(struct git_repository){checkout->top, folder, repository->common});
    }
    repository->running = true;
    repository->late = false;
    return result;
}

/* If the sandbox makes one of these again, it is new. */
static void forget_what_is_gone(struct store *store)
{
    size_t repositories = 0;
    for (size_t i = 0; i < store->repository_count; i++) {
        struct repository *repository = store->repositories[i];
        size_t count = 0;
        for (size_t j = 0; j < repository->checkout_count; j++)
            if (checkout_changed(repository->checkouts[j]) ||
                path_exists(checkout_host_file(repository->checkouts[j], "HEAD")))
                repository->checkouts[count++] = repository->checkouts[j];
        repository->checkout_count = count;
        if (count > 0 || repository->has_changes)
            store->repositories[repositories++] = repository;
    }
    store->repository_count = repositories;
}

int start_repositories(const struct scan *scan)
{
    struct store *store = scan->store;
    forget_what_is_gone(store);
    discover_at_start(store);
    tree_remove(store->lock, "edits");
    int result = 0;
    for (size_t i = 0; result == 0 && i < store->repository_count; i++)
        if (!store->repositories[i]->missing)
            result = start_repository(scan, store->repositories[i]);
    /* A linked worktree, or a folder of a work tree, has its index elsewhere. */
    struct git_repository outer;
    if (result == 0 && git_repository_find(store->arena, store->folder, &outer) &&
        !path_within(outer.folder, store->folder) &&
        (result = start_keep_index(store, outer.folder)) == 0)
        origin_keep_edits(store, &outer);
    return result;
}
