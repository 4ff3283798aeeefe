/* What the plugin keeps in hutch's state, out of the reach of the sandbox and of the agents. */
#pragma once

#include "common/held.h"
#include "document.h"

/* With an arena of its own, a copy of this may be used on another thread. */
struct store {
    struct editor editor;
    struct held held;
    const char *state, *home, *project, *run;
    const char *root;                          /* this project's and this agent's part */
    const char *const *masked, *const *denied; /* real paths */
    bool sealed;
};

/* Makes no system call. `account` tells apart the state folders that one agent may be given. */
struct store store_open(hutch *h, const char *agent, const char *account);
/* A file of `root` that belongs to one host path. */
const char *store_file(const struct store *store, const char *kind, const char *path);
/* Whether a mask or a denial is on a host path. A copy would be a way past it. */
bool store_hides(const struct store *store, const char *path);
/* A path as a person writes it, with "~". */
const char *store_spell(const struct store *store, const char *path);
/* A descriptor that keeps other runs' merges waiting until it is closed, or a negative errno. */
int store_lock(const struct store *store);
/* Where state is shared: the changes to a host file that last for this project's sandboxes. */
struct changes store_recall(const struct store *store, const char *file);
/* Whether there are any, of any project. */
bool store_has_recall(const struct store *store);
void store_remember(const struct store *store, const char *file, const struct changes *changes);
/* Saves a copy under a label such as "inside", and returns a phrase that says where it is. */
const char *store_copy(const struct store *store, const struct document *document,
                       const char *label);
/* [finish] Tells the audit log what became of a setting. */
void store_emit(const struct store *store, const char *file, const char *action, const char *key);
