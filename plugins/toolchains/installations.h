/* Shows installations read-only: a toolchain's root, or the prefix of any other program. */
#pragma once

#include "route.h"
#include "table.h"

/* Shows a toolchain, with `root` unless that is NULL. */
void installations_add(hutch *h, struct table *table, struct toolchain *toolchain, const char *root,
                       enum presence presence);
/* The first of a toolchain's roots that exists, or NULL. */
const char *installations_first_root(hutch *h, const struct toolchain *toolchain);
/* The toolchain with the deepest root that holds one of the names, or NULL. */
struct toolchain *installations_owner(hutch *h, const struct table *table, const char *const *names,
                                      const char **root);
/* Shows what the programs and libraries below a prefix need. */
void installations_show_prefix(hutch *h, struct table *table, const char *prefix);
/* Masks the credential files that any prefix may have. */
void installations_mask_prefix(hutch *h, const struct table *table, const char *prefix);
/* Whether a folder, shown whole, would bring along home or a toolchain's credentials. */
bool installations_is_broad(hutch *h, const struct table *table, const struct route *route);
/* Shows a file or folder that the user's own settings name, unless it is broad. */
bool installations_show_data(hutch *h, const struct table *table, const char *path);
