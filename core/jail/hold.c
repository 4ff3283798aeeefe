#include "jail/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "jail/tree.h"

int holds_make(int tools, const char *blank)
{
    if (mkdirat(tools, "held", 0700) < 0)
        return -1;
    auto_close int holds = tree_clone(tools, "held", TREE_WRITABLE, false);
    if (holds < 0 || tree_attach_at(holds, tools, "held") < 0 ||
        tree_cover(holds, tools, blank, TREE_READ_ONLY) < 0)
        return -1;
    return take_fd(&holds);
}

/* A folder that is a mount point anywhere cannot be renamed, so a clone of it gets the blank on
 * top. Mounting it in place would make rename give EXDEV. Each has a slot of its own, since the
 * kernel drops all that is mounted on a folder when the host removes it. */
int holds_add(int holds, int folder, int tools, const char *blank)
{
    struct stat wanted, cover, found;
    if (fstat(folder, &wanted) < 0 || fstatat(tools, blank, &cover, 0) < 0)
        return -1;
    char slot[64];
    /* A slot without its blank was for an earlier folder of the same number. */
    for (unsigned turn = 0;; turn++) {
        snprintf(slot, sizeof slot, "%jx-%jx-%x", (uintmax_t)wanted.st_dev,
                 (uintmax_t)wanted.st_ino, turn);
        if (mkdirat(holds, slot, 0) == 0)
            break;
        if (errno != EEXIST)
            return -1;
        if (fstatat(holds, slot, &found, 0) == 0 && found.st_dev == cover.st_dev &&
            found.st_ino == cover.st_ino)
            return 0;
    }
    auto_close int clone = tree_clone(folder, "", TREE_READ_ONLY, true);
    if (clone < 0 || tree_attach_at(clone, holds, slot) < 0 ||
        tree_cover(clone, tools, blank, TREE_READ_ONLY) < 0)
        return errno == ENOENT ? 0 : -1;
    return 0;
}
