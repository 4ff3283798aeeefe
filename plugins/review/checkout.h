/* Works out how HEAD, the index and the working files of a checkout arrive together. */
#pragma once

#include "changes.h"
#include "git.h"

/* For a selected checkout that was judged: sets `updates`, marks the files that arrive in commits,
 * and gives its group an obstacle if it cannot be applied. `git` has the host's objects. */
void checkout_plan(struct git *git, const struct changes *changes, struct checkout *checkout);
