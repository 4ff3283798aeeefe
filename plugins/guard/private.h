/* The private store: local settings and untracked hooks, as this project's sandboxes have them. The
 * copy of /a/b is private/a/b in the guard's state. Calls return 0 or a negative errno. */
#pragma once

#include "common/held.h"
#include "find.h"

struct private_copy {
    const struct place *place;
    struct version
        unstored; /* what the sandbox got, if that lies in its memory and not the store */
};

/* Plans a copy in place of the host's file or folder, and tells whether it could. Set `place`. */
bool private_plan(struct scope *scope, struct private_copy *planned);
/* Brings the host's changes into that copy. */
void private_bring_in(const struct scope *scope, const struct place *place);
/* Makes a row for each file that changed in it since then, and adds their paths. */
void private_finish(const struct scope *scope, const struct private_copy *planned, uint64_t since,
                    struct strings *changed);

/* Whether a row's file is one that the host lacks, and for which the sandbox has no cover. */
bool private_is_absent(const struct scope *scope, const struct held_row *row);
/* Copies such a file to the project, for the length of the run. */
int private_put_back(const struct scope *scope, const char *path);
/* Copies the host's file to the store, and makes its row. */
int private_take(const struct scope *scope, const char *path);
bool private_equals(const struct scope *scope, const char *path);
