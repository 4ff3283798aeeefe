/* Finding, in repositories: what git reads and runs in each. */
#pragma once

#include "find.h"

/* For the plan: the repositories of the roots, those directly in a project that is none itself,
 * and their submodules and worktrees. They get covers. */
void find_first_repositories(struct finds *finds);
/* The same for the repositories that these folders, but for the project, lie in. */
void find_in_folders(struct finds *finds, const struct strings *folders);
/* Whatever git would take for a repository in this folder, with its submodules and worktrees. */
void find_repository_at(struct finds *finds, const char *top, unsigned flags);
void find_repository(struct finds *finds, const struct git_repository *git, unsigned flags);
/* Whether this git folder belongs to a worktree that exists, where the sandbox cannot write it. */
bool is_hidden_worktree(const struct scope *scope, const char *folder);
/* The flags for what lies in a repository's work tree, from those of the repository. */
unsigned work_tree_flags(const struct finds *finds, const struct git_repository *git,
                         unsigned flags);
