/* Git's lock files, taken so that an apply that was killed leaves none that the next cannot tell
 * from a live one. */
#pragma once

#include "git.h"

/* Keeps git from changing the index. Returns 0, -EEXIST if git is at work, or a negative errno. */
int locks_take_index(struct checkout *checkout);
/* Makes a file the index, or with NULL leaves that as it is, and lets go. */
int locks_release_index(struct checkout *checkout, const char *file);

/* Notes the lock files that git is about to make. Returns a descriptor for git to inherit, or a
 * negative errno. */
int locks_announce(const struct store *store, const char *const *paths);
void locks_withdraw(const struct store *store);
/* Removes those that a killed git left, once it has ended. */
void locks_clear_announced(const struct store *store);
/* Removes all that a killed apply left. */
void locks_clear(const struct store *store);
