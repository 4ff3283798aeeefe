#include "common/refill.h"

#include <fcntl.h>
#include <sys/stat.h>

int refill_open(hutch *h, const char *path)
{
    auto_close int readable = hutch_open_inside(h, path);
    int fd = readable < 0
                 ? -1
                 : open(hutch_format(h, "/proc/self/fd/%d", readable), O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        hutch_say(h, HUTCH_WARNING, "open %s inside: %s; it will not be renewed", path,
                  strerror(readable < 0 ? -readable : errno));
    return fd;
}

int refill(int fd, const char *text)
{
    enum { PADDING_MAX = 64 * 1024 };
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    auto_buffer struct buffer padded = {0};
    buffer_add_text(&padded, text);
    while (padded.size < (size_t)status.st_size && padded.size < PADDING_MAX)
        buffer_add_text(&padded, "\n");
    ssize_t written = pwrite(fd, padded.bytes, padded.size, 0);
    if (written != (ssize_t)padded.size)
        return written < 0 ? -errno : -ENOSPC;
    return ftruncate(fd, written) < 0 ? -errno : 0;
}
