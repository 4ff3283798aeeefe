#include "settle.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "common/tree.h"
#include "ignored.h"
#include "layer.h"
#include "observe.h"
#include "origin.h"
#include "survey.h"

enum { WHOLE_MIN = 4 };

static int add_whiteout(const struct store *store, struct entry *entry)
{
    if (entry->in_layer || !entry->parent || !S_ISDIR(entry->parent->new))
        return 0;
    auto_close int folder = tree_open_parent(store->upper, entry->path);
    entry->in_layer = entry->git_data;
    return folder < 0 ? -1 : mknodat(folder, path_name(entry->path), S_IFCHR, 0);
}

static int remove_mark(const struct store *store, struct entry *entry)
{
    if (!entry->opaque)
        return 0;
    auto_close int folder = tree_open(store->upper, entry->path, O_DIRECTORY);
    return folder < 0 ? -1 : fremovexattr(folder, OPAQUE_MARK);
}

/* Left in the layer, an equal copy would hide the host's later changes. */
static int drop_if_equal(const struct store *store, struct entry *entry)
{
    if (!entry->in_layer || entry->differs || entry->git_data)
        return 0;
    const char *name = path_name(entry->path);
    auto_close int folder = tree_open_parent(store->upper, entry->path);
    if (folder < 0)
        return -1;
    if (unlinkat(folder, name, S_ISDIR(entry->new) ? AT_REMOVEDIR : 0) == 0) {
        entry->in_layer = false;
        return 0;
    }
    if (errno != ENOTEMPTY)
        return -1;
    return entry->old == entry->new ? 0 : fchmodat(folder, name, entry->old & ALLPERMS, 0);
}

/* What a folder holds comes before the folder. */
static int each_entry(const struct scan *scan, int (*step)(const struct store *, struct entry *))
{
    for (size_t i = scan->count; i-- > 0;)
        if (step(scan->store, scan->entries[i]) < 0)
            return store_fail(scan->store, errno, "tidy %s/upper/%s", scan->store->path,
                              scan->entries[i]->path);
    return 0;
}

static bool is_needed(const struct entry *entry)
{
    const struct repository *repository = entry->repository;
    if (!repository || repository->missing)
        return !entry->git_folder || entry->new;
    const char *name = entry_within(entry, repository->path);
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct checkout *checkout = repository->checkouts[i];
        if (text_after(text_after(name, checkout->prefix), "reftable"))
            return false;
        if (text_equal(text_after(name, checkout->prefix), "index"))
            return checkout->staged;
        if (text_equal(text_after(name, checkout->prefix), "HEAD"))
            return checkout_changed(checkout);
    }
    return (entry->new || !path_within(name, "objects")) && repository->has_changes;
}

/* The record has what counts of a repository's files, and must be saved before they go. */
static int drop_git_data(const struct store *store, struct entry *entry)
{
    if (!entry->git_data || !entry->in_layer || is_needed(entry))
        return 0;
    auto_close int folder = tree_open_parent(store->upper, entry->path);
    int result = folder < 0 ? -errno : tree_remove(folder, path_name(entry->path));
    errno = -result;
    return result;
}

/* Whether a rename can take it to the host as it is. */
static bool is_plain(const struct entry *entry)
{
    return !entry->old && !entry->tied && !entry->conflict && !entry->too_deep && entry->ignored &&
           !entry->git_folder &&
           (S_ISREG(entry->new) || S_ISDIR(entry->new) || S_ISLNK(entry->new));
}

/* Returns the index that follows all that the folder holds. */
static size_t sum_up(const struct scan *scan, size_t at, struct whole *whole)
{
    *whole = (struct whole){scan->entries[at]->path};
    for (at++; at < scan->count && entry_within(scan->entries[at], whole->path); at++) {
        const struct entry *entry = scan->entries[at];
        if (!is_plain(entry))
            return 0;
        entry_count(entry, whole);
    }
    return at;
}

static void find_wholes(const struct scan *scan)
{
    struct store *store = scan->store;
    struct whole *wholes = NULL, whole;
    size_t count = 0, inner = 0;
    for (size_t i = 0; i < scan->count; i++)
        inner += scan->entries[i]->parent && !scan->entries[i]->parent->old &&
                 !scan->entries[i]->git_data;
    if (inner >= WHOLE_MIN)
        ignored_mark(scan);
    for (size_t i = 0, end = 0; i < scan->count; i = end ? end : i + 1) {
        const struct entry *entry = scan->entries[i];
        end = S_ISDIR(entry->new) && is_plain(entry) ? sum_up(scan, i, &whole) : 0;
        if (entry->whole || (end && whole.files + whole.folders >= WHOLE_MIN))
            *ARENA_PUSH(store->arena, wholes, count) = entry->whole ? *entry->whole : whole;
    }
    store->wholes = wholes;
    store->whole_count = count;
}

/* An absent file needs no base: whatever the host has there later is its own. */
static long record_bases(const struct scan *scan)
{
    struct store *store = scan->store;
    struct map bases = {0};
    long changes = 0;
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        const char *base = entry->differs ? entry->base : entry->state;
        changes += entry_pending(entry) ? (long)entry_weight(entry) : 0;
        if ((entry->differs || entry->in_layer) && !text_equal(base, "absent"))
            map_add(store->arena, &bases, entry->path, base);
    }
    map_sort(&bases);
    store->bases = bases;
    /* From now on, a host file that has no base is one that the sandbox never saw. */
    store->since = 0;
    return changes;
}

long settle(struct store *store, struct scan *scan)
{
    int result = 0;
    if ((result = survey(store, scan)) < 0 || (result = each_entry(scan, add_whiteout)) < 0 ||
        (result = each_entry(scan, remove_mark)) < 0 ||
        (result = each_entry(scan, drop_if_equal)) < 0)
        return result;
    if (!store->undoes) {
        origin_update(scan);
        find_wholes(scan);
    }
    long changes = record_bases(scan);
    for (size_t i = 0; i < store->repository_count; i++) {
        struct repository *repository = store->repositories[i];
        size_t count = repository->missing ? 0 : repository_changes(repository);
        repository->has_changes = count > 0 || repository->named_in_files;
        changes += (long)count;
    }
    return changes;
}

int settle_save(const struct scan *scan)
{
    int result = store_save(scan->store);
    return result < 0 ? result : each_entry(scan, drop_git_data);
}

int settle_and_save(struct store *store)
{
    struct scan scan;
    long changes = settle(store, &scan);
    if (changes < 0)
        return (int)changes;
    return changes > 0 ? settle_save(&scan) : store_remove(store);
}
