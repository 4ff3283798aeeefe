#include "tree.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/open.h"
#include "helpers/path.h"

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
    auto_close int at = fcntl(folder, F_DUPFD_CLOEXEC, 0);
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
