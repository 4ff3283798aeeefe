/* What becomes of each ref and checkout that the sandbox changed, given what the host has now. */
#pragma once

#include "git.h"
#include "refs.h"

/* Sets `host`, `outcome` and `group` of the refs, and `outcome` and `host_commit` of the checkouts.
 * Returns the host's refs that it went by. */
struct host_refs judge_repository(struct git *git, struct repository *repository);
/* Whether one name is a folder of the other, so that git cannot have both. */
bool judge_clash(const char *a, const char *b);
/* "branch main", "tag v1", "stash" or the name itself. */
const char *ref_title(struct arena *arena, const char *name);
/* The same, and which repository's if that is not the project's own. */
const char *ref_shown(const struct repository *repository, const char *name);
