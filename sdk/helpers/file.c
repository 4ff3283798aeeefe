#include "helpers/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"

int file_read_fd(struct arena *arena, int fd, size_t max, char **text, size_t *size)
{
    auto_buffer struct buffer all = {0};
    for (;;) {
        char block[8192];
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (count < 0)
            return -errno;
        if (count == 0)
            break;
        if ((size_t)count > max - all.size)
            return -EFBIG;
        buffer_add(&all, block, (size_t)count);
    }
    *text = arena_copy(arena, all.bytes, all.size);
    if (size)
        *size = all.size;
    return 0;
}

int file_read(struct arena *arena, const char *path, int flags, size_t max, char **text,
              size_t *size)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    if ((uint64_t)status.st_size > max)
        return -EFBIG;
    /* One read and no copy, unless the size is wrong, as in /proc or while the file is written. */
    size_t expected = (size_t)status.st_size;
    char *bytes = arena_alloc(arena, expected + 1);
    if (expected == 0 || pread(fd, bytes, expected + 1, 0) != status.st_size)
        return file_read_fd(arena, fd, max, text, size);
    *text = bytes;
    if (size)
        *size = expected;
    return 0;
}

int file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return -errno;
    }
    return 0;
}

int file_replace(const char *path, const void *bytes, size_t size, mode_t mode)
{
    auto_arena struct arena scratch = {0};
    char *draft = arena_printf(&scratch, "%s/.hutch-XXXXXX", path_parent(&scratch, path));
    auto_close int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    int result = file_write_all(fd, bytes, size);
    if (result == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
        result = -errno;
    if (result < 0)
        unlink(draft);
    return result;
}

int folder_make(const char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT)
        return -errno;
    auto_arena struct arena scratch = {0};
    const char *parent = path_parent(&scratch, path);
    int result = text_equal(parent, path) ? -ENOENT : folder_make(parent);
    if (result < 0)
        return result;
    return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : -errno;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int folder_list(struct arena *arena, const char *path, struct strings *names)
{
    auto_closedir DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    struct strings found = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(arena, &found, arena_strdup(arena, entry->d_name));
    if (found.count > 1)
        qsort((void *)found.items, found.count, sizeof *found.items, by_name);
    *names = found;
    return 0;
}
