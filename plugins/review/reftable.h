/* A repository's refs in git's reftable format. Each checkout has a stack of tables, and git reads
 * and writes them in a view. A stack lies in FOLDER/reftable, where FOLDER is a checkout's. */
#pragma once

#include "git.h"

bool reftable_is_used(struct arena *arena, const char *common);
/* A new view for stacks, with the objects of a repository or of another view. */
struct git reftable_view(struct tools *tools, const char *objects);
/* Gives it the stacks of a repository or view, as they are at any time. */
bool reftable_link(struct git *view, const char *common);
/* Gives it a copy of the stack of a git folder in the store, for the checkout with that prefix.
 * `list` is the store's `upper` or `host`, whichever says which tables count. */
bool reftable_copy(struct git *view, const char *prefix, const struct store *store, int list,
                   const char *folder);
/* The reverse: puts that stack into the layer. Returns 0 or a negative errno. */
int reftable_lay(const struct git *view, const char *prefix, const struct store *store,
                 const char *folder);
