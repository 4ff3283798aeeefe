#include "keep.h"

#include <fcntl.h>

#include "common/tree.h"
#include "import.h"
#include "layer.h"
#include "observe.h"
#include "settle.h"
#include "start.h"

#define OPEN_MARK "open"

static const char *undo_group(struct tools *tools, const char *project)
{
    return store_group(tools->arena, tools_state(tools, "review-undo"), project);
}

static const char *open_mark(struct tools *tools, const char *project)
{
    return path_join(tools->arena, undo_group(tools, project), OPEN_MARK);
}

bool keep_is_open(struct tools *tools, const char *project)
{
    return path_exists(open_mark(tools, project));
}

struct strings keep_undo_stores(struct tools *tools, const char *project)
{
    const char *group = undo_group(tools, project);
    struct strings names = {0}, paths = {0};
    folder_list(tools->arena, group, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!text_equal(names.items[i], OPEN_MARK))
            strings_add(tools->arena, &paths, path_join(tools->arena, group, names.items[i]));
    return paths;
}

static struct store *forget_last_apply(struct tools *tools, const char *project)
{
    if (keep_is_open(tools, project))
        return NULL;
    struct strings paths = keep_undo_stores(tools, project);
    for (size_t i = 0; i < paths.count; i++) {
        struct store *store = store_at(tools, paths.items[i]);
        if (store_lock(store) < 0 || store_remove(store) < 0)
            return store;
        close_fd(&store->lock);
    }
    struct store *group = store_at(tools, undo_group(tools, project));
    int result = folder_make(group->path);
    if (result == 0)
        result = tools_write(open_mark(tools, project), "", 0);
    return result < 0 && store_fail(group, -result, "write in %s", group->path) ? group : NULL;
}

static int open_keep(struct store *keep, const struct store *source)
{
    keep->undoes = !source->undoes;
    if (store_lock(keep) < 0 || store_load(keep) < 0 || store_open(keep) < 0 ||
        store_make_layer(keep) < 0)
        return -ECANCELED;
    struct scan scan;
    keep->whole_count = 0;
    if (!keep->undoes && (settle(keep, &scan) < 0 || settle_save(&scan) < 0))
        return -ECANCELED;
    keep->wholes = NULL;
    keep->whole_count = 0;
    if (keep->hold.count == 0)
        keep->except = source->except;
    return 0;
}

struct store *keep_begin(const struct changes *changes)
{
    struct tools *tools = changes->tools;
    const struct store *first = changes->scans[0]->store;
    const char *state =
        first->undoes ? hutch_fact(tools->h, "state") : tools_state(tools, "review-undo");
    struct store *failed = first->undoes ? NULL : forget_last_apply(tools, first->project);
    for (size_t i = 0; !failed && i < changes->scan_count; i++) {
        struct scan *scan = changes->scans[i];
        for (size_t j = 0; j < i; j++)
            if (text_equal(changes->scans[j]->store->folder, scan->store->folder))
                scan->keep = changes->scans[j]->keep;
        if (!scan->keep) {
            scan->keep = store_for(tools, state, first->project, scan->store->folder);
            failed = open_keep(scan->keep, scan->store) < 0 ? scan->keep : NULL;
        }
        for (size_t j = 0; j < scan->store->hold.count; j++)
            store_add_hold(scan->keep, scan->store->hold.items[j]);
    }
    return failed;
}

struct store *keep_save(const struct changes *changes)
{
    for (size_t i = 0; i < changes->scan_count; i++) {
        struct store *keep = changes->scans[i]->keep;
        if (store_save(keep) < 0 ||
            (syncfs(keep->lock) < 0 && store_fail(keep, errno, "write %s to its disk", keep->path)))
            return keep;
    }
    return NULL;
}

/* File times tell of a later change, but not of a deletion. */
static void note_states(const struct scan *scan)
{
    struct store *keep = scan->keep;
    struct map bases = keep->bases;
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        if (!entry->done || !entry->old || !entry->new || map_get(&bases, entry->path))
            continue;
        auto_close int folder = tree_open_parent(keep->host, entry->path);
        const char *state =
            folder < 0 ? NULL : scan_state(keep->arena, folder, path_name(entry->path));
        if (state && keep->undoes)
            map_add(keep->arena, &keep->bases, entry->path, state);
    }
    map_sort(&keep->bases);
}

struct store *keep_end(const struct changes *changes)
{
    for (size_t i = 0; i < changes->checkout_count; i++) {
        const struct checkout *checkout = changes->checkouts[i];
        struct store *keep = checkout->repository->scan->keep;
        if (checkout->done && checkout->updates.count > 0 &&
            start_keep_index(keep, checkout_host_file(checkout, "")) < 0)
            return keep;
    }
    int64_t now = store_dividing_time();
    for (size_t i = 0; i < changes->scan_count; i++) {
        struct store *keep = changes->scans[i]->keep;
        note_states(changes->scans[i]);
        keep->since = now;
        if ((keep->undoes ? store_save(keep) : settle_and_save(keep)) < 0)
            return keep;
    }
    unlink(open_mark(changes->tools, changes->scans[0]->store->project));
    return NULL;
}

/* A change that the store has already leads further, so only its base moves. */
static void keep_ref(struct repository *kept, const struct update *update)
{
    struct ref *ref = repository_ref(kept, update->name);
    if (!ref_changed(ref)) {
        ref->inside = update->old;
        ref->note = update->note;
    }
    ref->base = update->new;
}

static int keep_index(const struct store *keep, const struct checkout *checkout)
{
    const char *path = checkout_file(checkout, "index"),
               *index = checkout_host_file(checkout, "index");
    auto_close int folder = layer_parent(keep, path);
    int result = folder < 0 ? folder : tree_remove(folder, "index");
    if (result < 0 || path_exists(index))
        return result < 0 ? result : layer_copy(AT_FDCWD, index, folder, "index");
    struct git git = git_host_view(keep->tools, checkout->repository->common);
    if (!git_text(&git, LIST("read-tree", "--empty"), NULL))
        return -EIO;
    return layer_copy(AT_FDCWD, path_join(keep->arena, git.folder, "index"), folder, "index");
}

static int keep_checkout(struct repository *kept, const struct checkout *checkout)
{
    struct store *keep = kept->store;
    struct checkout *twin = repository_checkout(kept, checkout->prefix);
    const struct ref *head = checkout_head(checkout);
    bool moved = twin->commit && checkout_moved(twin);
    for (const char *const *name = LIST(head->name, text_after(head->host, "ref: ")); *name;
         name++) {
        struct ref *ref = repository_ref(kept, *name);
        if (!ref_changed(ref))
            ref->base = ref->inside = *name == head->name ? head->host : checkout->host_commit;
    }
    if (checkout->outcome == CHECKOUT_FOLLOWS)
        twin->commit = checkout_tip(checkout);
    else if (!moved)
        twin->commit = checkout_tip(twin);
    if (checkout->updates.count == 0 || twin->staged)
        return 0;
    twin->staged = true;
    unlink(checkout_start_file(twin));
    return keep_index(keep, checkout);
}

/* After an undo, the host's next gc may drop the commits that are pending again. */
static int keep_objects(struct updates *updates, const struct repository *kept)
{
    const struct store *keep = kept->store;
    auto_buffer struct buffer wanted = {0};
    for (size_t i = 0; i < updates->count; i++)
        if (git_is_id(updates->items[i].old))
            buffer_printf(&wanted, "%s\n", updates->items[i].old);
    if (wanted.size == 0)
        return 0;
    struct map finals = update_finals(updates);
    import_exclude(&wanted, &finals);
    const char *stem = path_join(keep->arena, kept->path, "objects/pack/pack");
    auto_close int folder = layer_parent(keep, stem);
    if (folder < 0)
        return folder;
    stem = arena_printf(keep->arena, "%s/upper/%s", keep->path, stem);
    return git_text(&updates->git, LIST("pack-objects", "--revs", "--quiet", "--non-empty", stem),
                    &wanted)
               ? 0
               : -EIO;
}

static bool is_kept(const struct store *keep, const struct update *update)
{
    return keep->undoes || !text_after(update->name, REPLACED_REFS);
}

/* The repository in the keeping store, with a row for each ref that will be noted. */
static struct repository *make_twin(const struct updates *updates)
{
    const struct repository *repository = updates->repository;
    struct store *keep = repository->scan->keep;
    struct repository *kept = store_repository(keep, repository->path);
    struct map names = {0};
    kept = kept ? kept : store_add_repository(keep, repository->path);
    for (size_t i = 0; i < updates->count; i++)
        map_add(keep->arena, &names, updates->items[i].name, "");
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct checkout *checkout = repository->checkouts[i];
        const struct ref *head = checkout_head(checkout);
        if (!checkout->removed && !repository_checkout(kept, checkout->prefix))
            repository_add_checkout(keep->arena, kept, checkout->prefix, checkout->top);
        if (update_wants(checkout))
            map_add(keep->arena, &names, head->name, "");
        if (update_wants(checkout) && text_after(head->host, "ref: "))
            map_add(keep->arena, &names, text_after(head->host, "ref: "), "");
    }
    map_sort(&names);
    repository_add_all(keep->arena, kept, &names);
    return kept;
}

int keep_updates(struct updates *updates)
{
    const struct repository *repository = updates->repository;
    struct repository *kept = make_twin(updates);
    int result = kept->store->undoes ? 0 : keep_objects(updates, kept);
    for (size_t i = 0; result == 0 && i < repository->checkout_count; i++)
        if (update_wants(repository->checkouts[i]))
            result = keep_checkout(kept, repository->checkouts[i]);
    for (size_t i = 0; result == 0 && i < updates->count; i++)
        if (is_kept(kept->store, &updates->items[i]))
            keep_ref(kept, &updates->items[i]);
    return result;
}
