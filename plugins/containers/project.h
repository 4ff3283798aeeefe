/* A project's folder in the cache, in the layout of version 1:
 *     1/HASH/stores/N   an engine's images and volumes; the only part that the sandbox sees
 *     1/HASH/lock       shared by the runs whose engines have started
 *     1/HASH/since      made when an engine starts, and removed once the files are the user's */
#pragma once

#include "ids.h"

const char *project_path(hutch *h, const char *name);
/* [prepare] Gives the user what the containers of a killed run have left, unless an engine of the
 * project runs. Returns the lock, open but not taken, or a negative errno. */
int project_open(hutch *h, const struct ids *ids);
/* Waits for a share of the lock, and records that containers may write from now on. */
int project_begin_use(hutch *h, int lock);
/* [finish] Closes the run's share of the lock, and gives the user what containers have left. While
 * another engine of the project runs, that is only what is in this run's private copies. */
void project_end_use(hutch *h, const struct ids *ids, int *share, bool had_engine);
/* The command `prune`. */
int32_t project_prune(hutch *h, const char *const *arguments);
