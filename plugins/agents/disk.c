#include "disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>

#include "common/tree.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

uint64_t disk_stamp(const struct stat *status)
{
    const uint64_t parts[] = {status->st_ino,         status->st_size,
                              status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    uint64_t stamp = 0;
    for (size_t i = 0; i < COUNT(parts); i++) {
        stamp = (stamp ^ parts[i]) * 0x9e3779b97f4a7c15U;
        stamp ^= stamp >> 32;
    }
    return stamp | 1;
}

uint64_t disk_stamp_at(const char *path, int flags)
{
    struct stat status;
    return fstatat(AT_FDCWD, path, &status, flags) < 0 ? 0 : disk_stamp(&status);
}

bool disk_changed_since(const struct stat *status, struct timespec start)
{
    struct timespec time = status->st_ctim;
    return time.tv_sec != start.tv_sec ? time.tv_sec > start.tv_sec : time.tv_nsec >= start.tv_nsec;
}

int disk_open(const char *path, struct stat *status)
{
    auto_close int fd = tree_open(AT_FDCWD, path, O_RDONLY);
    if (fd < 0 || fstat(fd, status) < 0)
        return errno == ELOOP || errno == ENXIO ? -EINVAL : -errno;
    return S_ISREG(status->st_mode) ? take_fd(&fd) : -EINVAL;
}

static int make_folder(struct arena *arena, const char *path, unsigned flags)
{
    int folder = tree_open(AT_FDCWD, path, O_DIRECTORY);
    if (folder >= 0 || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
        return folder < 0 ? -errno : folder;
    auto_close int parent = make_folder(arena, path_parent(arena, path), flags);
    if (parent < 0)
        return take_fd(&parent);
    const char *name = path_name(path);
    struct stat status;
    if (flags & DISK_PRIVATE && fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISDIR(status.st_mode))
        disk_move_away(path);
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return -errno;
    folder = tree_open(parent, name, O_DIRECTORY);
    return folder < 0 ? -errno : folder;
}

static int fill(int fd, struct content content, unsigned flags)
{
    /* File times move in ticks. An older time makes even the next instant's write a change. */
    struct timespec modified =
        content.modified.tv_sec ? content.modified : (struct timespec){time(NULL) - 1, 0};
    if (content.text) {
        int result = file_write_all(fd, content.text, content.size);
        if (result < 0)
            return result;
    } else if (tree_copy_bytes(content.from, fd, (off_t)content.size) < 0) {
        return -errno;
    }
    return fchmod(fd, content.mode ? content.mode : 0600) < 0 ||
                   futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, modified}) < 0 ||
                   (flags & DISK_DURABLE && fsync(fd) < 0)
               ? -errno
               : 0;
}

int disk_write(const char *path, struct content content, unsigned flags, uint64_t *stamp)
{
    auto_arena struct arena scratch = {0};
    auto_close int folder = make_folder(&scratch, path_parent(&scratch, path), flags);
    if (folder < 0)
        return take_fd(&folder);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *draft = arena_printf(&scratch, ".hutch-%d-%ld", gettid(), now.tv_nsec);
    auto_close int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    struct stat status;
    int result = fill(fd, content, flags);
    if (result == 0 && flags & DISK_PRIVATE &&
        fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISDIR(status.st_mode))
        disk_move_away(path);
    if (result == 0 &&
        (renameat(folder, draft, folder, path_name(path)) < 0 || fstat(fd, &status) < 0))
        result = -errno;
    else if (result == 0 && stamp)
        *stamp = disk_stamp(&status);
    if (result < 0)
        unlinkat(folder, draft, 0);
    return result;
}

int disk_write_text(const char *path, const char *text, unsigned flags)
{
    return disk_write(path, (struct content){.text = text, .size = strlen(text)}, flags, NULL);
}

int disk_link(const char *path, const char *points_to)
{
    auto_arena struct arena scratch = {0};
    auto_close int folder = make_folder(&scratch, path_parent(&scratch, path), DISK_PRIVATE);
    if (folder < 0)
        return take_fd(&folder);
    return symlinkat(points_to, folder, path_name(path)) < 0 ? -errno : 0;
}

int disk_remove(const char *path)
{
    auto_close int folder = tree_open_parent(AT_FDCWD, path);
    return folder < 0 || unlinkat(folder, path_name(path), 0) < 0 ? -errno : 0;
}

int disk_move_away(const char *path)
{
    auto_arena struct arena scratch = {0};
    auto_close int folder = tree_open_parent(AT_FDCWD, path);
    const char *name = path_name(path);
    const char *other = arena_printf(&scratch, "%s.moved-%lld", name, (long long)time(NULL));
    return folder < 0 || renameat(folder, name, folder, other) < 0 ? -errno : 0;
}

int disk_lock(const char *folder, int operation)
{
    auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT && folder_make(folder) == 0)
        fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || TEMP_FAILURE_RETRY(flock(fd, operation)) < 0 ? -errno : take_fd(&fd);
}
