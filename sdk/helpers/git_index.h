/* The entries of git's index, read as a stream so that a caller can stop early. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "helpers/git_repository.h"

enum { GIT_INDEX_ENTRIES_MAX = 5000000 };

/* Gets each entry in order of name, and returns whether to go on. A gitlink is a submodule's entry.
 * In a split index, one that replaces a shared entry has an empty name. */
typedef bool (*git_index_visitor)(const char *name, bool gitlink, void *data);

/* Reads versions 2 to 4, with object names of 20 or 32 bytes. Returns 0, -EBADMSG, or -EFBIG for
 * too many entries or a name that is too long to be a path. */
int git_index_scan(FILE *file, size_t hash_size, git_index_visitor visit, void *data);
/* The same for a repository's index and then its shared ones. Having none is no error. */
int git_index_visit(const struct git_repository *repository, git_index_visitor visit, void *data);
