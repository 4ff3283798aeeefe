/* Folder trees that the sandbox shaped: they hold links, any mode and any depth. */
#pragma once

#include <sys/types.h>

#include "helpers/text.h"

/* Opens a path below `root`, or an absolute one with AT_FDCWD. No link is followed and no FIFO
 * waited for. Returns a descriptor, or -1 with errno set. */
int tree_open(int root, const char *path, int flags);
/* The same for the folder that holds `path`. */
int tree_open_parent(int root, const char *path);
/* Adds a folder's names to a list. Returns 0 or a negative errno. */
int tree_names(struct arena *arena, int folder, struct strings *names);
/* A link's text, or NULL with errno set. */
char *tree_link(struct arena *arena, int folder, const char *name);
/* Removes a name and all below it, in a tree that nothing else is changing. */
int tree_remove(int folder, const char *name);
/* Copies a file's bytes. Holes stay holes. Returns 0, or -1 with errno set. */
int tree_copy_bytes(int from, int to, off_t size);
/* Copies a file, link or folder to a new name, with times and modes, but so that its owner can read
 * and remove it. Other types give -EINVAL, or within a folder are left out. It takes each file's
 * blocks from `room`, and gives -EFBIG if that runs out. A failure leaves a part behind. */
int tree_copy(int from, const char *name, int to, const char *new_name, uint64_t *room);
/* Whether two paths have the same types, bytes and executable bits, or are both absent. */
bool tree_equal(const char *a, const char *b);
/* Whether two open files of this size have the same bytes. */
bool tree_same_bytes(int a, int b, off_t size);
/* Lets this process pass the modes of its user's own files, for good. It must have one thread. */
void tree_ignore_own_modes(void);
