/* The folders that last between a project's runs, in place of the host's caches and stores. */
#pragma once

#include "table.h"

/* Gives the sandbox its ~/.cache. */
void caches_plan(hutch *h);
/* The host folder that is ~/.cache inside, or NULL if that is not the project's own. */
const char *caches_in_use(hutch *h);
/* The host folder in which this project keeps its own version of a path, or NULL if the sandbox
 * could change that. `kind` is a word for its name. */
const char *caches_folder_for(hutch *h, const char *kind, const char *path);
/* Puts a lasting private folder at a path inside. */
void caches_plan_folder(hutch *h, const char *path);
/* Puts one where the toolchain has its store on the host, as installed packages record that path.
 * `setting` is what the user's files say, or NULL. Returns the path, or NULL. */
const char *caches_plan_store(hutch *h, const struct toolchain *toolchain, const char *setting);
