/* Asking the host's git about a repository whose settings the sandbox may have written. */
#pragma once

#include "helpers/git_repository.h"
#include "scope.h"

/* The lines that a command prints, followed by NULL; or NULL if it failed. `paths` and `input` may
 * be NULL. Give it only commands that read objects, refs or the index, never the work tree. */
const char *const *git_lines(const struct scope *scope, const struct git_repository *git,
                             const char *const *words, const char *const *paths, const char *input);
/* A blob's text up to its first NUL, or NULL. */
const char *git_blob(const struct scope *scope, const struct git_repository *git,
                     const char *object);
/* A path as git prints it, without the quoting. */
const char *git_unquote(struct arena *arena, const char *text);
