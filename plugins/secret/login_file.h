/* A login's file on the host, and the locks under which it is refreshed. These make no call to the
 * host, so they may run off the loop. */
#pragma once

#include "values.h"

enum { LOGIN_LOCKS_MAX = 8 };

/* The caller sets the first three, with absolute paths, and zeroes the rest. */
struct login_file {
    const char *path;
    struct strings lock_folders, lock_files;
    int fds[LOGIN_LOCKS_MAX + 1];
    size_t fd_count, folders_made;
};

/* NULL if it cannot be read. */
const char *login_file_read(struct arena *arena, const struct login_file *file);
/* Takes hutch's lock and the tool's own, or none. It does not wait. */
bool login_file_lock(struct login_file *file);
void login_file_unlock(struct login_file *file);
/* Changes the login's keys and keeps the file's others. Returns 0 or a negative errno. */
int login_file_save(const struct login_file *file, const struct json *description,
                    const struct json *values);
