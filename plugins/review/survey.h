/* A scan, with what each change is: a file, a held file, or a part of a repository. */
#pragma once

#include "scan.h"

/* Changes nothing but the store in memory. */
int survey(struct store *store, struct scan *scan);
/* Ties the changes of `scan` to the changed checkouts of `other`, which may be the same. A linked
 * worktree has its files in one store and its index in another. */
void survey_checkouts(const struct scan *scan, const struct scan *other);
/* Whether naming this folder releases a held entry in it. */
bool survey_releases(const struct entry *folder, const struct entry *entry);
