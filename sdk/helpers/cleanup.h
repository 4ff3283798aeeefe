/* Scope-bound release of descriptors and heap memory. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Some descriptors, such as locks, are only held, which clang 14 takes for unused. */
#define auto_close __attribute__((cleanup(close_fd), unused))
#define auto_free __attribute__((cleanup(free_pointer)))
#define auto_closedir __attribute__((cleanup(close_folder)))

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Closes *fd if it is open and marks it closed. errno survives. */
static inline void close_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_folder(DIR **folder)
{
    if (*folder)
        closedir(*folder);
}

/* Moves a descriptor out of an auto_close variable. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
