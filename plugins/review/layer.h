/* Edits a store's layer while no sandbox has it. Calls return 0 or a negative errno. */
#pragma once

#include "store.h"

/* Opens the layer's folder that holds a path, after making those that it lacks like the host's.
 * Returns the descriptor, or -ENOTDIR where the layer has a file or a deletion above the path. */
int layer_parent(const struct store *store, const char *path);
/* Whether the layer has the path, or a file or a deletion above it. */
bool layer_covers(const struct store *store, const char *path);
/* Lets the host's version of a path show again, and no more than that. */
int layer_drop(const struct store *store, const char *path);
/* These take the place of what the layer had. */
int layer_delete(const struct store *store, const char *path);
int layer_write(const struct store *store, const char *path, const char *text);
/* Builds a copy of a file, link or special file, or an empty folder, with its mode, times and
 * attributes. */
int layer_copy(int from, const char *name, int to, const char *new_name);
/* A regular file's text below `root`, or NULL if there is none of at most `max` bytes. */
char *layer_read(struct arena *arena, int root, const char *path, size_t max, size_t *size);
