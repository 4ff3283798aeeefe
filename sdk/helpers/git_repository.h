/* Where git finds a repository, worked out without running it. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"

/* All three are real paths. */
struct git_repository {
    const char *top;    /* the folder that holds `.git`; for a bare repository, `folder` */
    const char *folder; /* holds HEAD and the index */
    const char *common; /* holds config, objects and refs; `folder` unless the worktree is linked */
    /* Both lie within `top`, or files outside it name `top` as their work tree. Without this they
     * are merely what the project claims: show nothing of them. */
    bool verified;
};

/* The repository of `top`/.git, a folder or a file that points to one. `top` is a real path. */
bool git_repository_at(struct arena *arena, const char *top, struct git_repository *repository);
/* The repository that git uses when it is started in a folder: there or above. */
bool git_repository_find(struct arena *arena, const char *start, struct git_repository *repository);
/* The real path that a one-line file such as `commondir` gives after `prefix`, or NULL. A relative
 * one starts beside the file. */
char *git_pointer_read(struct arena *arena, const char *file, const char *prefix);
