/* The git settings that the sandbox may leave behind, and those that run a program. */
#pragma once

#include "git_table.h"

struct edition {
    struct table before, after;
    const char *work_tree; /* the one value that core.worktree may take; or NULL */
};

/* Whether a key may change at all, and whether it may take this value. No harmless setting makes
 * git start a program, read further settings or enter another repository. */
bool harmless_key(const struct git_setting *setting);
bool harmless_value(const struct git_setting *setting, const struct edition *edition);

/* Whether git is known to start a program for a setting, or to read more settings. */
bool runs_program(const struct git_setting *setting);
