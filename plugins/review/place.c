#include "place.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "../common/tree.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"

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

int place_remove(const struct store *store, struct entry *entry)
{
    auto_close int folder = tree_open_parent(store->host, entry->path);
    int result = folder < 0 ? -errno : check_unchanged(folder, entry);
    if (result < 0)
        return result;
    if (unlinkat(folder, path_name(entry->path), S_ISDIR(entry->old) ? AT_REMOVEDIR : 0) < 0)
        return -errno;
    entry->old = 0;
    entry->state = "absent";
    return 0;
}

/* The layer's copy carries the host file's attributes. Not every file system takes them. */
static void copy_attributes(int from, int to)
{
    auto_free char *names = must_realloc(NULL, XATTR_LIST_MAX);
    auto_free char *value = must_realloc(NULL, XATTR_SIZE_MAX);
    ssize_t size = flistxattr(from, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        bool wanted = text_after(name, "user.") ? !text_after(name, "user.overlay.")
                                                : text_after(name, "system.posix_acl_") != NULL;
        ssize_t length = wanted ? fgetxattr(from, name, value, XATTR_SIZE_MAX) : -1;
        if (length >= 0)
            fsetxattr(to, name, value, (size_t)length, 0);
    }
}

static int draft_file(int source, const char *name, int folder, const char *draft)
{
    struct stat status;
    auto_close int from = tree_open(source, name, O_RDONLY);
    if (from < 0 || fstat(from, &status) < 0)
        return -1;
    auto_close int to = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0 || tree_copy_bytes(from, to, status.st_size) < 0)
        return -1;
    copy_attributes(from, to);
    if (fchmod(to, status.st_mode & ALLPERMS) < 0)
        return -1;
    return futimens(to, (struct timespec[]){status.st_atim, status.st_mtim});
}

static int set_folder_mode(int folder, const char *name, mode_t mode)
{
    auto_close int fd = tree_open(folder, name, O_DIRECTORY);
    return fd < 0 ? -1 : fchmod(fd, mode & ALLPERMS);
}

static int make_draft(const struct store *store, const struct entry *entry, int folder)
{
    if (S_ISDIR(entry->new))
        return mkdirat(folder, store->draft, 0700) < 0
                   ? -1
                   : set_folder_mode(folder, store->draft, entry->new);
    const char *name = path_name(entry->path);
    auto_close int source = tree_open_parent(store->upper, entry->path);
    if (source < 0)
        return -1;
    if (S_ISREG(entry->new))
        return draft_file(source, name, folder, store->draft);
    if (S_ISLNK(entry->new)) {
        const char *text = tree_link(store->arena, source, name);
        return text ? symlinkat(text, folder, store->draft) : -1;
    }
    mode_t mask = umask(0);
    int result = mknodat(folder, store->draft, entry->new, 0);
    umask(mask);
    return result;
}

static void remove_draft(const struct store *store, int folder)
{
    if (unlinkat(folder, store->draft, 0) < 0 && errno == EISDIR)
        unlinkat(folder, store->draft, AT_REMOVEDIR);
}

int place_put(const struct store *store, const struct entry *entry)
{
    const char *name = path_name(entry->path);
    auto_close int folder = tree_open_parent(store->host, entry->path);
    if (folder < 0)
        return -errno;
    if (S_ISDIR(entry->old))
        return set_folder_mode(folder, name, entry->new) < 0 ? -errno : 0;
    int result = make_draft(store, entry, folder) < 0 ? -errno : check_unchanged(folder, entry);
    if (result == 0 && renameat(folder, store->draft, folder, name) < 0)
        result = -errno;
    if (result < 0)
        remove_draft(store, folder);
    return result;
}

void place_sweep(const struct scan *scan)
{
    remove_draft(scan->store, scan->store->host);
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        if (!S_ISDIR(entry->old) || !S_ISDIR(entry->new))
            continue;
        auto_close int folder = tree_open(scan->store->host, entry->path, O_DIRECTORY);
        if (folder >= 0)
            remove_draft(scan->store, folder);
    }
}
