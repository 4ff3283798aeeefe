#include "jail/parents.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "jail/tree.h"

int parents_make(int tools, const char *blank)
{
    if (mkdirat(tools, "parents", 0700) < 0)
        return -errno;
    auto_close int parents = tree_clone(tools, "parents", TREE_WRITABLE, false);
    if (parents < 0 || tree_attach_at(parents, tools, "parents") < 0 ||
        tree_cover(parents, tools, blank, TREE_READ_ONLY) < 0)
        return -errno;
    return take_fd(&parents);
}

/* A folder that is a mount point anywhere cannot be renamed, so a clone of it gets the blank on
 * top. Mounting it in place would make rename give EXDEV. Each has a name of its own, since the
 * kernel drops all that is mounted on a folder when the host removes it. */
int parents_add(int parents, int folder, int tools, const char *blank)
{
    struct stat wanted, empty, found;
    if (fstat(folder, &wanted) < 0 || fstatat(tools, blank, &empty, 0) < 0)
        return -errno;
    char name[64];
    /* A name without its blank was for an earlier folder of the same number. */
    for (unsigned turn = 0;; turn++) {
        snprintf(name, sizeof name, "%jx-%jx-%x", (uintmax_t)wanted.st_dev,
                 (uintmax_t)wanted.st_ino, turn);
        if (mkdirat(parents, name, 0) == 0)
            break;
        if (errno != EEXIST)
            return -errno;
        if (fstatat(parents, name, &found, 0) == 0 && found.st_dev == empty.st_dev &&
            found.st_ino == empty.st_ino)
            return 0;
    }
    auto_close int clone = tree_clone(folder, "", TREE_READ_ONLY, true);
    if (clone < 0 || tree_attach_at(clone, parents, name) < 0 ||
        tree_cover(clone, tools, blank, TREE_READ_ONLY) < 0)
        return errno == ENOENT ? 0 : -errno;
    return 0;
}
