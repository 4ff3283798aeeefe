/* Mount trees, held by descriptor. A failure is a negative errno, and sets errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/mount.h>

enum {
    TREE_WRITABLE = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    TREE_READ_ONLY = TREE_WRITABLE | MOUNT_ATTR_RDONLY,
};

/* A new file system. `options` parents names and values in turn; an empty value is a flag. */
int tree_create(const char *type, const char *const *options, unsigned attributes);
/* A copy of what a descriptor, or a name in it, leads to. It follows no last link, keeps the mounts
 * below, and is cut off from the original. `deep` gives those mounts the attributes too. */
int tree_clone(int at, const char *name, unsigned attributes, bool deep);
/* A clone of a real host path, for HUTCH_WRITE and HUTCH_DEVICE. */
int tree_bind(const char *host, uint32_t flags);
int tree_attach(int tree, int target);
/* It follows no link, should the name have become one. */
int tree_attach_at(int tree, int folder, const char *name);
/* Attaches a clone of `source`, named as for tree_clone. */
int tree_cover(int target, int at, const char *name, unsigned attributes);
int tree_make_read_only(int tree);
bool tree_is_root(int fd);
