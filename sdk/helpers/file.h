/* Whole files and folders. Every call returns 0 or a negative errno. */
#pragma once

#include <sys/types.h>

#include "helpers/text.h"

/* Reads a descriptor to its end; -EFBIG past `max` bytes. A NUL follows. `size` may be NULL. */
int file_read_fd(struct arena *arena, int fd, size_t max, char **text, size_t *size);
/* The same for a regular file: -EISDIR for a folder and, without waiting, -EINVAL for a FIFO or a
 * device. `flags` is 0 or O_NOFOLLOW. */
int file_read(struct arena *arena, const char *path, int flags, size_t max, char **text,
              size_t *size);
/* Writes everything, waiting where the descriptor would block. */
int file_write_all(int fd, const void *bytes, size_t size);
/* Replaces a file by rename, so that a crash leaves the old or the new. A link is replaced too. */
int file_replace(const char *path, const void *bytes, size_t size, mode_t mode);
/* Makes a folder and its missing parents, with mode 0700. */
int folder_make(const char *path);
/* A folder's names, sorted, without "." and "..". */
int folder_list(struct arena *arena, const char *path, struct strings *names);
