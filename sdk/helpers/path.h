/* Path names. Only path_real, path_exists and path_is_folder look at the file system. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"

char *path_join(struct arena *arena, const char *folder, const char *name);
/* An absolute path without ".", "..", doubled or trailing slashes. */
char *path_clean(struct arena *arena, const char *path);
/* Makes a user's path absolute and clean: "~" is `home`, and a relative one starts at `base`. */
char *path_expand(struct arena *arena, const char *path, const char *home, const char *base);
/* The parent of "/" is "/". */
char *path_parent(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* For clean paths: what is left of `path` below `folder`, "" for the folder itself, or NULL. */
const char *path_within(const char *path, const char *folder);
/* An absolute path with its links resolved as far as it exists. */
char *path_real(struct arena *arena, const char *path);
/* Both follow links, and are false for NULL. */
bool path_exists(const char *path);
bool path_is_folder(const char *path);
