#include "place.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/tree.h"
#include "layer.h"
#include "origin.h"

static uint64_t mount_of(int fd)
{
    struct statx status;
    bool known =
        statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) == 0 && status.stx_mask & STATX_MNT_ID;
    return known ? status.stx_mnt_id : UINT64_MAX - (uint64_t)fd;
}

bool place_can_move(const struct store *store)
{
    return mount_of(store->host) == mount_of(store->upper);
}

static bool is_in_draft(const struct entry *entry)
{
    return entry->parent && entry->parent->draft;
}

int place_draft(struct entry *entry)
{
    struct store *store = entry->store;
    if (!entry->new || entry->whole || (S_ISDIR(entry->old) && S_ISDIR(entry->new)))
        return 0;
    const char *name = path_name(entry->path);
    if (!is_in_draft(entry) && mkdirat(store->host, store->draft, 0700) < 0 && errno != EEXIST)
        return -errno;
    const char *draft = is_in_draft(entry) ? path_join(store->arena, entry->parent->draft, name)
                                           : arena_printf(store->arena, "%s/%u", store->draft,
                                                          store->tools->names++);
    auto_close int from = tree_open_parent(store->upper, entry->path);
    auto_close int to = from < 0 ? -1 : tree_open_parent(store->host, draft);
    int result = to < 0 ? -errno : layer_copy(from, name, to, path_name(draft));
    if (result == 0 && entry->merged)
        result = origin_write_merged(entry, to, path_name(draft));
    if (result < 0)
        tree_remove(to, path_name(draft));
    entry->draft = result < 0 ? NULL : draft;
    return result;
}

void place_withdraw(struct entry *entry)
{
    auto_close int folder = entry->draft ? tree_open_parent(entry->store->host, entry->draft) : -1;
    if (folder >= 0)
        tree_remove(folder, path_name(entry->draft));
    entry->draft = NULL;
}

/* A file with other names would let a sandbox that gets it write through to those. */
static bool is_kept_by_moving(const struct entry *entry, const struct store *keep)
{
    return !entry->new && !S_ISDIR(entry->old) && !text_ends(entry->state, " 0") &&
           place_can_move(keep);
}

static int keep_copy(const struct entry *entry, const struct store *keep, int to)
{
    const char *name = path_name(entry->path);
    auto_close int from = tree_open_parent(entry->store->host, entry->path);
    if (from < 0)
        return -errno;
    tree_remove(to, keep->draft);
    int result = layer_copy(from, name, to, keep->draft);
    if (result == 0 && renameat(to, keep->draft, to, name) < 0)
        result = -errno;
    if (result < 0)
        tree_remove(to, keep->draft);
    return result;
}

int place_keep(const struct entry *entry, const struct store *keep)
{
    if (entry->parent && !S_ISDIR(entry->parent->old))
        return 0;
    bool covered = layer_covers(keep, entry->path);
    auto_close int folder = layer_parent(keep, entry->path);
    auto_close int inner = covered ? tree_open(keep->upper, entry->path, O_DIRECTORY) : -1;
    if (covered && !keep->undoes)
        return S_ISDIR(entry->old) && inner >= 0 ? 0 : -EEXIST;
    /* What an apply kept that was cut short is the older, but for a change of the user's since. */
    if (covered &&
        (folder < 0 || inner >= 0 || !entry->old || S_ISDIR(entry->old) || entry->merged))
        return 0;
    if (folder < 0)
        return folder;
    if (!entry->old)
        return mknodat(folder, path_name(entry->path), S_IFCHR, 0) < 0 ? -errno : 0;
    return is_kept_by_moving(entry, keep) ? 0 : keep_copy(entry, keep, folder);
}

static int check_unchanged(int folder, const struct entry *entry)
{
    auto_arena struct arena scratch = {0};
    const char *state = scan_state(&scratch, folder, path_name(entry->path));
    if (!state)
        return -errno;
    return state_matches(entry->state, state) ? 0 : -ESTALE;
}

bool place_needs_removal(const struct entry *entry)
{
    return entry->old && (!entry->new || S_ISDIR(entry->old) != S_ISDIR(entry->new));
}

int place_remove(struct entry *entry, const struct store *keep)
{
    const char *name = path_name(entry->path);
    auto_close int folder = tree_open_parent(entry->store->host, entry->path);
    int result = folder < 0 ? -errno : check_unchanged(folder, entry);
    if (result < 0)
        return result;
    auto_close int kept =
        is_kept_by_moving(entry, keep) ? layer_parent(keep, entry->path) : -ENOTDIR;
    if (kept < 0 && kept != -ENOTDIR)
        return kept;
    if ((kept >= 0 ? renameat(folder, name, kept, name)
                   : unlinkat(folder, name, S_ISDIR(entry->old) ? AT_REMOVEDIR : 0)) < 0)
        return -errno;
    entry->state = "absent";
    return 0;
}

int place_put(const struct entry *entry)
{
    const struct store *store = entry->store;
    const char *name = path_name(entry->path), *source = entry->whole ? entry->path : entry->draft;
    if (is_in_draft(entry) && !entry->whole)
        return 0;
    if (!source) {
        auto_close int fd = tree_open(store->host, entry->path, O_DIRECTORY);
        return fd < 0 || fchmod(fd, entry->new &ALLPERMS) < 0 ? -errno : 0;
    }
    auto_close int from = tree_open_parent(entry->whole ? store->upper : store->host, source);
    auto_close int to = from < 0 ? -1 : tree_open_parent(store->host, entry->path);
    int result = to < 0 ? -errno : check_unchanged(to, entry);
    if (result < 0)
        return result;
    /* The host may make the name at any moment. Not every file system knows the flag. */
    unsigned flags = text_equal(entry->state, "absent") ? RENAME_NOREPLACE : 0;
    if (renameat2(from, path_name(source), to, name, flags) == 0 ||
        (errno == EINVAL && renameat(from, path_name(source), to, name) == 0))
        return 0;
    return errno == EEXIST ? -ESTALE : -errno;
}

/* Version 1 built each file beside its place. */
void place_sweep(const struct scan *scan)
{
    tree_remove(scan->store->host, scan->store->draft);
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        if (!S_ISDIR(entry->old) || !S_ISDIR(entry->new))
            continue;
        auto_close int folder = tree_open(scan->store->host, entry->path, O_DIRECTORY);
        if (folder >= 0)
            tree_remove(folder, scan->store->draft);
    }
}
