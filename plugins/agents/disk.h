/* Files on either side of the wall. The sandbox shapes its side, so no call here follows a link.
 * Calls return 0 or a negative errno. */
#pragma once

#include <sys/stat.h>

#include "helpers/text.h"

enum {
    DISK_DURABLE = 1 << 0, /* wait for the disk */
    DISK_PRIVATE = 1 << 1  /* what is in the way is the sandbox's doing, and is moved */
};

/* What to write: the bytes of `text`, or if that is NULL the open file `from`. */
struct content {
    const char *text;
    int from;
    size_t size;
    mode_t mode;
    struct timespec modified; /* zero for now */
};

/* A number that changes whenever the file does. It is never 0, which stands for no file. */
uint64_t disk_stamp(const struct stat *status);
/* `flags` are fstatat's. */
uint64_t disk_stamp_at(const char *path, int flags);
bool disk_changed_since(const struct stat *status, struct timespec start);
/* Returns the descriptor of a regular file; -EINVAL for another type. */
int disk_open(const char *path, struct stat *status);
/* Replaces a file by rename, and makes its folders. `stamp` may be NULL. */
int disk_write(const char *path, struct content content, unsigned flags, uint64_t *stamp);
int disk_write_text(const char *path, const char *text, unsigned flags);
/* Makes a private link, if its name is free. */
int disk_link(const char *path, const char *points_to);
int disk_remove(const char *path);
/* Frees a name by adding to it. */
int disk_move_away(const char *path);
/* Returns a descriptor that keeps a lock on a folder, which it makes, until it is closed. */
int disk_lock(const char *folder, int operation);
