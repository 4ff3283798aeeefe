/* Reads from a layer what the sandbox did to each repository. It changes only the store in memory.
 */
#pragma once

#include "git.h"

/* Returns 0 or a negative errno, and then the store has the error. */
int observe_repositories(const struct scan *scan);
/* The path of a checkout's file, relative to the store's folder; or with "" of its git folder. */
const char *checkout_file(const struct checkout *checkout, const char *name);
/* The same on the host. */
const char *checkout_host_file(const struct checkout *checkout, const char *name);
/* Whether its work tree exists, outside the reviewed folder. */
bool checkout_is_hidden(const struct checkout *checkout);
/* Where the index is kept as a run found it. */
const char *checkout_start_file(const struct checkout *checkout);
/* What the index listed when the sandbox found it, as near as can be told. */
bool observe_start_index(const struct scan *scan, struct checkout *checkout, struct map *files);
/* Fills `files` with the sandbox's index. False if git cannot read it. */
bool observe_index(const struct scan *scan, struct checkout *checkout);
/* Fills `intended`, after observe_index. */
bool observe_intended(const struct scan *scan, struct checkout *checkout);
