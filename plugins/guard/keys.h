/* Git settings that the host did not get. Those of one file are one row of `hutch review`. */
#pragma once

#include "common/git_merge.h"
#include "common/held.h"
#include "scope.h"

/* While it is in a pending row, this one lasts inside, with the private hooks. */
#define HOOKS_KEY "core.hookspath"

/* Empty for a text that does not parse. */
struct table keys_table(struct arena *arena, const char *text);
struct table keys_of_row(struct arena *arena, const struct held_rows *rows, const char *path,
                         enum held_verdict verdict);
/* Gives these keys in the file's pending row the values that they have in `text`. Returns 0 or a
 * negative errno. */
int keys_save(const struct scope *scope, const char *path, const char *text,
              const char *const *keys);
/* The one value that core.worktree may take in the file at `path` with this text, or NULL. */
const char *keys_work_tree(const struct scope *scope, const char *path, const char *text);
/* The key for a message: a subsection may be a URL with a token in it. */
const char *key_shown(struct arena *arena, const char *key);
/* Emits an event for each key, unless `action` is NULL, and returns them as a phrase. */
const char *keys_announce(const struct scope *scope, const char *path, const char *action,
                          const struct strings *keys);
