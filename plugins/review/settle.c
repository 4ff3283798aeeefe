#include "settle.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "../common/tree.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"

static int add_whiteout(const struct store *store, struct entry *entry)
{
    if (entry->in_layer || !entry->parent || !S_ISDIR(entry->parent->new))
        return 0;
    auto_close int folder = tree_open_parent(store->upper, entry->path);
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
    if (!entry->in_layer || entry->differs)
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

long settle(struct store *store)
{
    struct scan scan;
    int result = 0;
    if ((result = scan_store(store, &scan)) < 0 || (result = each_entry(&scan, add_whiteout)) < 0 ||
        (result = each_entry(&scan, remove_mark)) < 0 ||
        (result = each_entry(&scan, drop_if_equal)) < 0)
        return result;
    struct base *bases = NULL;
    size_t count = 0;
    long changes = 0;
    for (size_t i = 0; i < scan.count; i++) {
        const struct entry *entry = scan.entries[i];
        changes += entry->differs;
        if (entry->differs || entry->in_layer)
            *ARENA_PUSH(store->arena, bases, count) =
                (struct base){entry->path, entry->differs ? entry->base : entry->state};
    }
    store_set_bases(store, bases, count);
    /* From now on, a host file that has no base is one that the sandbox never saw. */
    store->since = 0;
    return changes;
}
