/* Tells the user and the audit log what was done, in a line for each kind. */
#pragma once

#include "history.h"

/* `at_once` says that the command still runs. `unseen` and `private`, the paths that changed in
 * private copies, may be NULL. */
void report(const struct scope *scope, const struct changes *changes, bool at_once,
            const struct unseens *unseen, const struct strings *private);
