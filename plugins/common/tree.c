#include "tree.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/open.h"
#include "helpers/path.h"

enum { DEPTH_MAX = 256, BLOCK = 512, NAME_COST = 4096 };

int tree_open(int root, const char *path, int flags)
{
    return open_resolving(root, *path ? path : ".", flags | O_NONBLOCK | O_NOCTTY,
                          RESOLVE_NO_SYMLINKS | (root == AT_FDCWD ? 0 : RESOLVE_BENEATH));
}

int tree_open_parent(int root, const char *path)
{
    auto_arena struct arena scratch = {0};
    return tree_open(root, path_parent(&scratch, path), O_DIRECTORY);
}

int tree_names(struct arena *arena, int folder, struct strings *names)
{
    int fd = tree_open(folder, "", O_DIRECTORY);
    auto_closedir DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        close_fd(&fd);
        return -errno;
    }
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(stream);
        if (!item)
            return -errno;
        if (!text_equal(item->d_name, ".") && !text_equal(item->d_name, ".."))
            strings_add(arena, names, arena_strdup(arena, item->d_name));
    }
}

char *tree_link(struct arena *arena, int folder, const char *name)
{
    char text[PATH_MAX];
    ssize_t length = readlinkat(folder, name, text, sizeof text);
    return length < 0 ? NULL : arena_copy(arena, text, (size_t)length);
}

static int remove_leaf(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) == 0 || errno == ENOENT)
        return 0;
    return errno == EISDIR && unlinkat(folder, name, AT_REMOVEDIR) == 0 ? 0 : -errno;
}

/* Removes a folder's files and empty folders, and lists the others. */
static int remove_leaves(struct arena *arena, int folder, struct strings *full)
{
    auto_arena struct arena scratch = {0};
    struct strings names = {0};
    int result = tree_names(&scratch, folder, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        result = remove_leaf(folder, names.items[i]);
        if (result == -ENOTEMPTY) {
            strings_add(arena, full, arena_strdup(arena, names.items[i]));
            result = 0;
        }
    }
    return result;
}

static int step(int *folder, const char *name)
{
    auto_close int left = *folder;
    *folder = openat(left, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return *folder < 0 ? -errno : 0;
}

/* One descriptor walks down and up, as the tree may be deeper than the limit on descriptors. */
int tree_remove(int folder, const char *name)
{
    int result = remove_leaf(folder, name);
    if (result != -ENOTEMPTY)
        return result;
    auto_arena struct arena arena = {0};
    auto_close int at = openat(folder, *name == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    struct level {
        struct level *above;
        struct strings full; /* the last is the one being emptied */
    } top = {0}, *level = &top;
    strings_add(&arena, &top.full, name);
    for (result = 0; result == 0 && top.full.count > 0;) {
        if (level->full.count > 0) {
            struct level *below = arena_alloc(&arena, sizeof *below);
            below->above = level;
            if ((result = step(&at, level->full.items[level->full.count - 1])) == 0)
                result = remove_leaves(&arena, at, &below->full);
            level = below;
        } else if ((result = step(&at, "..")) == 0) {
            level = level->above;
            result = remove_leaf(at, level->full.items[--level->full.count]);
        }
    }
    return result;
}

/* A file that is terabytes long cost the sandbox nothing. */
int tree_copy_bytes(int from, int to, off_t size)
{
    for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;) {
        off_t end = lseek(from, at, SEEK_HOLE);
        if (end < 0 || lseek(to, at, SEEK_SET) < 0)
            return -1;
        while (at < end)
            if (sendfile(to, from, &at, (size_t)(end - at)) <= 0)
                return -1;
    }
    return errno == ENXIO ? ftruncate(to, size) : -1;
}

static int copy_at_depth(int from, const char *name, int to, const char *new_name, uint64_t *room,
                         unsigned depth);

static int copy_children(int from, int to, uint64_t *room, unsigned depth)
{
    auto_arena struct arena scratch = {0};
    struct strings names = {0};
    int result = depth > DEPTH_MAX ? -ELOOP : tree_names(&scratch, from, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = copy_at_depth(from, names.items[i], to, names.items[i], room, depth + 1);
    return result;
}

static int copy_at_depth(int from, const char *name, int to, const char *new_name, uint64_t *room,
                         unsigned depth)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    uint64_t cost = status.st_blocks ? (uint64_t)status.st_blocks * BLOCK : NAME_COST;
    if (cost > *room)
        return -EFBIG;
    *room -= cost;
    if (S_ISLNK(status.st_mode)) {
        auto_arena struct arena scratch = {0};
        const char *text = tree_link(&scratch, from, name);
        return !text || symlinkat(text, to, new_name) < 0 ? -errno : 0;
    }
    bool folder = S_ISDIR(status.st_mode);
    if (!folder && !S_ISREG(status.st_mode))
        return depth == 0 ? -EINVAL : 0;
    auto_close int source = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (source < 0 || (folder && mkdirat(to, new_name, 0700) < 0))
        return -errno;
    int flags = folder ? O_DIRECTORY | O_NOFOLLOW : O_WRONLY | O_CREAT | O_EXCL;
    auto_close int copy = openat(to, new_name, flags | O_CLOEXEC, 0600);
    if (copy < 0 || (!folder && tree_copy_bytes(source, copy, status.st_size) < 0))
        return -errno;
    int result = folder ? copy_children(source, copy, room, depth) : 0;
    if (result == 0 &&
        (fchmod(copy, (status.st_mode & ACCESSPERMS) | (folder ? S_IRWXU : S_IRUSR)) < 0 ||
         futimens(copy, (struct timespec[]){status.st_atim, status.st_mtim}) < 0))
        return -errno;
    return result;
}

int tree_copy(int from, const char *name, int to, const char *new_name, uint64_t *room)
{
    return copy_at_depth(from, name, to, new_name, room, 0);
}

/* Where a file next holds anything but a hole. */
static off_t next_data(int fd, off_t from, off_t size)
{
    off_t data = lseek(fd, from, SEEK_DATA);
    if (data >= 0)
        return data;
    return errno == ENXIO ? size : from;
}

bool tree_same_bytes(int a, int b, off_t size)
{
    for (off_t done = 0; done < size;) {
        char ours[32768], theirs[sizeof ours];
        off_t in_a = next_data(a, done, size), in_b = next_data(b, done, size);
        done = in_a < in_b ? in_a : in_b;
        ssize_t count = pread(a, ours, sizeof ours, done);
        if (count <= 0 || pread(b, theirs, sizeof theirs, done) != count ||
            memcmp(ours, theirs, (size_t)count) != 0)
            return count == 0 && done == size;
        done += count;
    }
    return true;
}

static bool equal_at_depth(int a, const char *a_name, int b, const char *b_name, unsigned depth)
{
    auto_arena struct arena scratch = {0};
    struct stat one = {0}, other = {0};
    if ((fstatat(a, a_name, &one, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT) ||
        (fstatat(b, b_name, &other, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT) ||
        (one.st_mode ^ other.st_mode) & (S_IFMT | S_IXUSR) || depth > DEPTH_MAX)
        return false;
    if (S_ISLNK(one.st_mode))
        return text_equal(tree_link(&scratch, a, a_name), tree_link(&scratch, b, b_name));
    if (!S_ISREG(one.st_mode) && !S_ISDIR(one.st_mode))
        return true;
    auto_close int first = openat(a, a_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    auto_close int second = openat(b, b_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (S_ISREG(one.st_mode))
        return one.st_size == other.st_size && tree_same_bytes(first, second, one.st_size);
    struct strings names = {0}, others = {0};
    bool equal = tree_names(&scratch, first, &names) == 0 &&
                 tree_names(&scratch, second, &others) == 0 && names.count == others.count;
    for (size_t i = 0; equal && i < names.count; i++)
        equal = equal_at_depth(first, names.items[i], second, names.items[i], depth + 1);
    return equal;
}

bool tree_equal(const char *a, const char *b)
{
    return equal_at_depth(AT_FDCWD, a, AT_FDCWD, b, 0);
}

static void write_setting(const char *path, const char *text)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        file_write_all(fd, text, strlen(text));
}

/* A user namespace gives CAP_DAC_OVERRIDE over the files whose owner and group it maps, and over
 * no others. Where none can be made, such a file is reported when it is reached. */
void tree_ignore_own_modes(void)
{
    auto_arena struct arena scratch = {0};
    uid_t user = geteuid();
    gid_t group = getegid();
    if (user == 0 || unshare(CLONE_NEWUSER) < 0)
        return;
    /* The maps of a process that is not dumpable belong to root. */
    int dumpable = prctl(PR_GET_DUMPABLE);
    prctl(PR_SET_DUMPABLE, 1);
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", arena_printf(&scratch, "%u %u 1", user, user));
    write_setting("/proc/self/gid_map", arena_printf(&scratch, "%u %u 1", group, group));
    prctl(PR_SET_DUMPABLE, dumpable);
}
