/* Folder trees that the sandbox shaped: they hold links, any mode and any depth. */
#pragma once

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
/* Lets this process pass the modes of its user's own files, for good. It must have one thread. */
void tree_ignore_own_modes(void);
