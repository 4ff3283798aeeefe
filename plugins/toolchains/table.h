/* The table of toolchains, the shipped one under the user's, and what was found of each. */
#pragma once

#include "helpers/sdk.h"

/* The project can only choose among the user's installations, which allows no host. */
enum presence { ABSENT, CHOSEN_BY_PROJECT, INSTALLED };

struct toolchain {
    const struct json *entry; /* for a shipped one, NULL until table_open */
    const char *packed;       /* NULL for one of the user's */
    const char *home;
    const char *const *programs, *const *marks, *const *chosen_by;
    struct strings roots; /* where it may be installed */
    struct strings named; /* those of them that the user's variables name */
    bool partial;         /* only parts of a root show */
    bool off;             /* by its option */

    enum presence presence;
    struct strings found; /* the roots where it is */
    const char *root;     /* the first of them, or NULL */
    bool on_path;         /* PATH leads into a root */
    const char *program;  /* the first of its programs on PATH, or NULL */
    const char *store;    /* $STORE, or NULL */
    const char *registry; /* $REGISTRY, or NULL */
};

struct table {
    const struct json *own; /* the user's, or NULL */
    const char *own_path;
    bool for_user; /* what is planned now is the user's own grant */
    const char *home;
    const char *const *hosts, *const *paths, *const *kept_out, *const *environments;
    const char *const *prefix_parts, *const *prefix_marks, *const *prefix_secrets;
    struct toolchain *toolchains;
    size_t count;
    struct strings shown; /* the roots and prefixes that show, whole or in part */
};

int32_t table_load(hutch *h, struct table *table);
/* Says whether the user's table asks for what is planned next, so that an organisation's policy can
 * forbid it. Returns what was said before. */
bool table_plan_for_user(hutch *h, struct table *table, bool for_user);
/* Gives a toolchain its entry. */
void table_open(hutch *h, struct toolchain *toolchain);
/* An entry's string or strings. */
const char *const *table_list(hutch *h, const struct json *entry, const char *key);
/* Whether one of an entry's patterns matches. `entry` may be NULL. */
bool table_matches(const struct json *entry, const char *key, const char *text);
/* Fills in a leading "~" and each $NAME. NULL if one of them is not set. */
const char *table_expand(hutch *h, const struct toolchain *toolchain, const char *text);
/* The first of a member's texts that can be filled in, or NULL. */
const char *table_first(hutch *h, const struct toolchain *toolchain, const struct json *member);
/* An entry's paths, filled in and clean, without those that are not set or not absolute. */
struct strings table_paths(hutch *h, const struct toolchain *toolchain, const char *key);
