#include "walk.h"

#include <fcntl.h>

#include "helpers/cleanup.h"
#include "helpers/text.h"

enum { DEPTH_MAX = 512 };

static int visit(const struct walker *walker, int folder, const char *name, unsigned depth);

static int visit_contents(const struct walker *walker, int parent, const char *name, unsigned depth)
{
    if (depth == DEPTH_MAX)
        return -ELOOP;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    auto_closedir DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return -errno;
    int first = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (list_has(LIST(".", ".."), entry->d_name))
            continue;
        int result = visit(walker, fd, entry->d_name, depth + 1);
        first = first ? first : result;
    }
    return first;
}

static int visit(const struct walker *walker, int folder, const char *name, unsigned depth)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -errno;
    int result = walker->before ? walker->before(walker, folder, name, &status) : 0;
    if (result == 0 && S_ISDIR(status.st_mode))
        result = visit_contents(walker, folder, name, depth);
    if (result == 0 && walker->after)
        result = walker->after(walker, folder, name, &status);
    return result == WALK_SKIP ? 0 : result;
}

int walk(const struct walker *walker, int folder, const char *name)
{
    return visit(walker, folder, name, 0);
}

static int remove_one(const struct walker *walker, int folder, const char *name,
                      const struct stat *status)
{
    (void)walker;
    return unlinkat(folder, name, S_ISDIR(status->st_mode) ? AT_REMOVEDIR : 0) < 0 ? -errno : 0;
}

int walk_remove(int folder, const char *name)
{
    return walk(&(struct walker){.after = remove_one}, folder, name);
}
