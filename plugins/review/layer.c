#include "layer.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/tree.h"

static bool is_whiteout(const struct stat *status)
{
    return S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

/* The layer's copy carries the host file's attributes. Not every file system takes them. */
static void copy_attributes(int from, int to)
{
    if (flistxattr(from, NULL, 0) <= 0)
        return;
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

static int copy_contents(int from, const char *name, int to, const char *new_name,
                         const struct stat *status)
{
    bool folder = S_ISDIR(status->st_mode);
    auto_close int source = tree_open(from, name, O_RDONLY);
    if (source < 0 || (folder && mkdirat(to, new_name, 0700) < 0))
        return -errno;
    int flags = folder ? O_DIRECTORY | O_NOFOLLOW : O_WRONLY | O_CREAT | O_EXCL;
    auto_close int copy = openat(to, new_name, flags | O_CLOEXEC, 0600);
    if (copy < 0 || (!folder && tree_copy_bytes(source, copy, status->st_size) < 0))
        return -errno;
    copy_attributes(source, copy);
    if (fchmod(copy, status->st_mode & ALLPERMS) < 0 ||
        futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) < 0)
        return -errno;
    return 0;
}

int layer_copy(int from, const char *name, int to, const char *new_name)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return copy_contents(from, name, to, new_name, &status);
    if (S_ISLNK(status.st_mode)) {
        auto_arena struct arena scratch = {0};
        const char *text = tree_link(&scratch, from, name);
        return !text || symlinkat(text, to, new_name) < 0 ? -errno : 0;
    }
    mode_t mask = umask(0);
    int result = mknodat(to, new_name, status.st_mode, 0) < 0 ? -errno : 0;
    umask(mask);
    return result;
}

static int make_folder(const struct store *store, int parent, const char *path)
{
    auto_close int host = tree_open(store->host, path, O_DIRECTORY);
    if (host >= 0)
        return layer_copy(host, ".", parent, path_name(path));
    return mkdirat(parent, path_name(path), 0777) < 0 ? -errno : 0;
}

int layer_parent(const struct store *store, const char *path)
{
    int folder = tree_open_parent(store->upper, path);
    if (folder >= 0 || errno != ENOENT)
        return folder >= 0 ? folder : errno == ELOOP ? -ENOTDIR : -errno;
    auto_arena struct arena scratch = {0};
    const char *missing = path_parent(&scratch, path);
    auto_close int above = layer_parent(store, missing);
    int result = above < 0 ? above : make_folder(store, above, missing);
    if (result < 0)
        return result;
    folder = tree_open(above, path_name(missing), O_DIRECTORY);
    return folder < 0 ? -errno : folder;
}

bool layer_covers(const struct store *store, const char *path)
{
    struct stat status;
    if (store->upper < 0)
        return false;
    auto_close int folder = tree_open_parent(store->upper, path);
    if (folder < 0)
        return errno != ENOENT;
    return fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Turns the deletion of a folder into that of each name in it. */
static int split_deletion(const struct store *store, int parent, const char *path)
{
    auto_arena struct arena scratch = {0};
    struct strings names = {0};
    auto_close int host = tree_open(store->host, path, O_DIRECTORY);
    int result = host < 0 ? 0 : tree_names(&scratch, host, &names);
    if (result == 0)
        result = tree_remove(parent, path_name(path));
    if (result == 0)
        result = make_folder(store, parent, path);
    auto_close int folder = result < 0 ? -1 : tree_open(parent, path_name(path), O_DIRECTORY);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = mknodat(folder, names.items[i], S_IFCHR, 0) < 0 ? -errno : 0;
    return result;
}

/* As layer_parent, but a deletion above the path does not stop it. */
static int open_through_deletions(const struct store *store, const char *path)
{
    int folder = layer_parent(store, path);
    if (folder != -ENOTDIR)
        return folder;
    auto_arena struct arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    auto_close int above = open_through_deletions(store, parent);
    struct stat status;
    if (above < 0)
        return above;
    if (fstatat(above, path_name(parent), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        is_whiteout(&status) && (folder = split_deletion(store, above, parent)) < 0)
        return folder;
    return layer_parent(store, path);
}

int layer_drop(const struct store *store, const char *path)
{
    if (!layer_covers(store, path))
        return 0;
    auto_close int folder = open_through_deletions(store, path);
    return folder < 0 ? folder : tree_remove(folder, path_name(path));
}

int layer_delete(const struct store *store, const char *path)
{
    auto_close int folder = layer_parent(store, path);
    int result = folder < 0 ? folder : tree_remove(folder, path_name(path));
    if (result == 0 && mknodat(folder, path_name(path), S_IFCHR, 0) < 0)
        return -errno;
    return result == -ENOTDIR ? 0 : result;
}

int layer_write(const struct store *store, const char *path, const char *text)
{
    auto_close int folder = open_through_deletions(store, path);
    int result = folder < 0 ? folder : tree_remove(folder, path_name(path));
    if (result < 0)
        return result;
    auto_close int fd =
        openat(folder, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd < 0 ? -errno : file_write_all(fd, text, strlen(text));
}

char *layer_read(struct arena *arena, int root, const char *path, size_t max, size_t *size)
{
    struct stat status;
    char *text = NULL;
    auto_close int fd = tree_open(root, path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size > max || file_read_fd(arena, fd, max, &text, size) < 0)
        return NULL;
    return text;
}
