#include "jail/tree.h"

#include <fcntl.h>
#include <hutch/plugin.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/open.h"

int tree_create(const char *type, const char *const *options, unsigned attributes)
{
    auto_close int context = fsopen(type, FSOPEN_CLOEXEC);
    if (context < 0)
        return -errno;
    for (; *options; options += 2)
        if (fsconfig(context, *options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, options[0],
                     *options[1] ? options[1] : NULL, 0) < 0)
            return -errno;
    if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -errno;
    return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

int tree_clone(int at, const char *name, unsigned attributes, bool deep)
{
    auto_close int tree = open_tree(at, name,
                                    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH |
                                        AT_SYMLINK_NOFOLLOW | AT_RECURSIVE);
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH | (deep ? AT_RECURSIVE : 0), &change,
                                  sizeof change) < 0)
        return -errno;
    return take_fd(&tree);
}

int tree_bind(const char *host, uint32_t flags)
{
    /* A device can be written through a read-only mount, but its mode cannot. */
    unsigned attributes = flags & HUTCH_WRITE ? TREE_WRITABLE : TREE_READ_ONLY;
    attributes &= flags & HUTCH_DEVICE ? ~(unsigned)MOUNT_ATTR_NODEV : ~0U;
    auto_close int source = open_real(host, O_PATH);
    return source < 0 ? -errno : tree_clone(source, "", attributes, true);
}

int tree_attach(int tree, int target)
{
    return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int tree_attach_at(int tree, int folder, const char *name)
{
    return move_mount(tree, "", folder, name, MOVE_MOUNT_F_EMPTY_PATH);
}

int tree_cover(int target, int at, const char *name, unsigned attributes)
{
    auto_close int tree = tree_clone(at, name, attributes, false);
    return tree < 0 ? -errno : tree_attach(tree, target);
}

int tree_make_read_only(int tree)
{
    struct mount_attr change = {.attr_set = MOUNT_ATTR_RDONLY};
    return mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof change);
}

bool tree_is_root(int fd)
{
    struct statx status;
    return statx(fd, "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
           status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}
