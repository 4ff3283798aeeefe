/* Opening paths that someone else may be changing. Like open, these give -1 and set errno. */
#pragma once

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int open_resolving(int folder, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = (uint64_t)(flags | O_CLOEXEC), .resolve = resolve};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

/* No link or ".." leads out of `root`. */
static inline int open_in_root(int root, const char *path, int flags)
{
    return open_resolving(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

/* For a path that was real when it was checked: a link in it now is a swap. */
static inline int open_real(const char *path, int flags)
{
    return open_resolving(AT_FDCWD, path, flags, RESOLVE_NO_SYMLINKS);
}
