#include "mirror.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/tree.h"
#include "disk.h"

enum { DEPTH_MAX = 64, NAMES_MAX = 200000, FAILURES_SAID = 3, BASE_MAX = 1 << 20 };

static const off_t crossing_max = (off_t)4 << 30;

struct mirror mirror_begin(const struct folders *folders)
{
    const struct store *store = folders->store;
    struct arena *arena = store->editor.arena;
    int lock = disk_lock(store->root, LOCK_EX);
    return (struct mirror){folders, store,
                           index_read(arena, path_join(arena, store->root, "index")), lock, 0};
}

static bool failed(struct mirror *mirror, const char *action, const char *path, int result)
{
    if (result < 0 && mirror->failures++ < FAILURES_SAID)
        hutch_say(mirror->store->editor.h, HUTCH_WARNING, "%s %s: %s", action, path,
                  strerror(-result));
    return result < 0;
}

void mirror_end(struct mirror *mirror)
{
    failed(mirror, "write", mirror->index.file, index_write(&mirror->index));
    close_fd(&mirror->lock);
}

static bool have_same_bytes(int a, const struct stat *a_status, int b, const struct stat *b_status)
{
    return a_status->st_size == b_status->st_size && tree_same_bytes(a, b, a_status->st_size);
}

static int save_loser(struct mirror *mirror, const char *path, const char *private)
{
    const struct store *store = mirror->store;
    struct held_row row = {.kind = HELD_WITHHELD,
                           .path = path_real(store->editor.arena, path),
                           .reason = "changed on both sides"};
    char *base = NULL;
    if (file_read(store->editor.arena, row.path, 0, BASE_MAX, &base, &row.base_size) == 0)
        row.base = base;
    auto_close int folder = tree_open_parent(AT_FDCWD, private);
    int result = folder < 0 ? -errno : held_save(&store->held, &row, folder, path_name(private));
    if (result == 0)
        hutch_say(
            store->editor.h, HUTCH_WARNING,
            "%s changed on both sides, and the host's stands; `hutch review list` has the other",
            store_spell(store, path));
    return result;
}

static bool copy_in(struct mirror *mirror, const char *path, const char *private,
                    uint64_t unchanged)
{
    struct stat host = {0}, copy = {0};
    if (store_hides(mirror->store, path))
        return false;
    auto_close int from = disk_open(path_real(mirror->store->editor.arena, path), &host);
    if (from == -ENOENT || failed(mirror, "read", path, from))
        return false;
    auto_close int old = disk_open(private, &copy);
    uint64_t stamp = disk_stamp(&copy);
    bool edited = old >= 0 && stamp != unchanged;
    if (edited && have_same_bytes(from, &host, old, &copy)) {
        index_put(&mirror->index, path, disk_stamp(&host), stamp);
        return false;
    }
    /* An empty file is what a mount of an earlier run left. */
    if (edited && copy.st_size > 0 && !folders_match(mirror->folders->generated, path) &&
        failed(mirror, "save the sandbox's", path, save_loser(mirror, path, private)))
        return false;
    struct content content = {.from = from,
                              .size = (size_t)host.st_size,
                              .mode = (host.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR,
                              .modified = host.st_mtim};
    if (failed(mirror, "copy in", path, disk_write(private, content, DISK_PRIVATE, &stamp)))
        return false;
    index_put(&mirror->index, path, disk_stamp(&host), stamp);
    return true;
}

bool mirror_in(struct mirror *mirror, struct file host)
{
    const struct copied *known = index_find(&mirror->index, host.path);
    bool same = known && known->host == host.stamp;
    if (same && known->private)
        return false;
    const char *private = folders_private(mirror->folders, host.path);
    if (same && disk_stamp_at(private, AT_SYMLINK_NOFOLLOW))
        return false;
    return copy_in(mirror, host.path, private, known ? known->private : 0);
}

/* A skill that the host removed leaves no empty folder behind. */
static void remove_copy(const struct mirror *mirror, const char *private)
{
    struct arena *arena = mirror->store->editor.arena;
    if (disk_remove(private) < 0)
        return;
    for (const char *at = path_parent(arena, private);
         !path_exists(folders_host(mirror->folders, at)); at = path_parent(arena, at)) {
        auto_close int parent = tree_open_parent(AT_FDCWD, at);
        if (!folders_host(mirror->folders, path_parent(arena, at)) ||
            unlinkat(parent, path_name(at), AT_REMOVEDIR) < 0)
            return;
    }
}

void mirror_follow_removals(struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->index.sorted; i++) {
        struct copied *item = &mirror->index.items[i];
        if (item->seen || disk_stamp_at(item->path, 0) || errno != ENOENT)
            continue;
        const char *private = folders_private(mirror->folders, item->path);
        if (private && item->private &&
            disk_stamp_at(private, AT_SYMLINK_NOFOLLOW) == item->private)
            remove_copy(mirror, private);
        index_remove(&mirror->index, item);
    }
}

struct search {
    struct arena *arena;
    struct files found;
    size_t names;
};

static void search_at(struct search *search, int parent, const char *name, const char *path,
                      unsigned depth)
{
    struct stat status;
    if (++search->names > NAMES_MAX || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    if (S_ISREG(status.st_mode))
        *ARENA_PUSH(search->arena, search->found.items, search->found.count) =
            (struct file){path, disk_stamp(&status)};
    if (!S_ISDIR(status.st_mode) || depth == DEPTH_MAX)
        return;
    auto_close int folder = tree_open(parent, name, O_DIRECTORY);
    struct strings names = {0};
    if (folder >= 0)
        tree_names(search->arena, folder, &names);
    for (size_t i = 0; i < names.count; i++)
        search_at(search, folder, names.items[i], path_join(search->arena, path, names.items[i]),
                  depth + 1);
}

struct files mirror_private_files(const struct mirror *mirror, const char *path)
{
    struct search search = {.arena = mirror->store->editor.arena};
    const char *private = folders_private(mirror->folders, path);
    if (private)
        search_at(&search, AT_FDCWD, private, path, 0);
    if (search.names > NAMES_MAX)
        hutch_say(mirror->store->editor.h, HUTCH_WARNING,
                  "%s has more than %d names inside; the rest stay there unlisted", path,
                  NAMES_MAX);
    return search.found;
}

bool mirror_differs(struct mirror *mirror, struct file private)
{
    const struct copied *known = index_find(&mirror->index, private.path);
    return !known || known->private != private.stamp;
}

void mirror_forget_removed(struct mirror *mirror)
{
    for (size_t i = 0; i < mirror->index.sorted; i++) {
        struct copied *item = &mirror->index.items[i];
        const char *private =
            item->seen || !item->private ? NULL : folders_private(mirror->folders, item->path);
        if (private && disk_stamp_at(private, AT_SYMLINK_NOFOLLOW) != item->private)
            index_put(&mirror->index, item->path, item->host, 0);
    }
}

bool mirror_out(struct mirror *mirror, const char *path, bool keeps_mode)
{
    const char *private = folders_private(mirror->folders, path);
    struct stat copy = {0};
    auto_close int from = disk_open(private, &copy);
    if (from < 0 || store_hides(mirror->store, path) ||
        failed(mirror, "copy out", path, copy.st_size > crossing_max ? -EFBIG : 0))
        return false;
    const struct copied *known = index_find(&mirror->index, path);
    uint64_t stamp = disk_stamp_at(path, 0);
    /* An emptied copy is broken, so then too the host's returns. */
    if (stamp && (!known || known->host != stamp || copy.st_size == 0)) {
        copy_in(mirror, path, private, 0);
        return false;
    }
    struct arena *arena = mirror->store->editor.arena;
    const char *host =
        path_join(arena, path_real(arena, path_parent(arena, path)), path_name(path));
    struct content content = {.from = from,
                              .size = (size_t)copy.st_size,
                              .mode = keeps_mode ? (copy.st_mode & 0755) | S_IRUSR : 0600,
                              .modified = copy.st_mtim};
    if (failed(mirror, "copy out", path, disk_write(host, content, DISK_DURABLE, &stamp)))
        return false;
    index_put(&mirror->index, path, stamp, disk_stamp(&copy));
    return true;
}
