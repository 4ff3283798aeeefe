/* Git's configuration as git sees it: several files, each with its includes in place. */
#pragma once

#include "helpers/git_config.h"
#include "helpers/git_repository.h"

/* Set the first four members, and zero the rest. */
struct git_loader {
    struct arena *arena;
    const char *home;
    const struct git_repository *repository; /* what `includeIf` is tested on; or NULL */
    bool every_branch;                       /* whether each `onbranch:` condition holds */

    struct git_config config; /* weakest first, without the include keys */
    struct strings files;     /* each file that was looked for, absent ones too */
    const char *broken;       /* the first that exists but could not be used; or NULL */
};

/* Adds a file, if it exists. */
void git_load(struct git_loader *loader, const char *path);
/* Adds the user's files, by the host's GIT_CONFIG_GLOBAL and XDG_CONFIG_HOME. */
void git_load_user(struct git_loader *loader);
/* The path of `name` in git's folder of the user's configuration. */
char *git_user_path(struct arena *arena, const char *home, const char *name);
