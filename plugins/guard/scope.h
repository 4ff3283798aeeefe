/* What the guard answers for in this run. Every path in the guard is a real path on the host. */
#pragma once

#include "common/held.h"
#include "names.h"

/* What asking git has cost in one check. */
struct spent {
    uint64_t nanoseconds, bytes;
};

/* A call of `guard`; or with a topic, of `share`. */
struct wishes {
    struct wish {
        const char *text, *topic;
        uint32_t kind;
    } * all;
    size_t count;
};

struct scope {
    hutch *h;
    const char *project, *home, *state;
    struct arena *arena; /* for what need not outlast one check */
    struct held held;
    struct spent *git_spent;
    bool strict, nested;
    struct names names;
    struct strings roots;      /* the folders that the sandbox can write; outer ones come first */
    struct strings reviewed;   /* those whose changes wait for `hutch review apply` */
    struct strings exceptions; /* absolute globs */
    struct strings replaced;   /* paths that a private copy stands on */
    struct strings joined;     /* the roots of other runs, whose records this one shares */
    const char *coming;        /* a root that is about to be mounted, or NULL */
    struct strings *postponed; /* takes the events' fields while none may be sent; or NULL */
    struct wishes *wishes;     /* takes the calls that add to the plan, in a job; or NULL */
    const char *const *masked, *const *denied;
    uint64_t since; /* when the oldest of those runs began; 0 before the launch */
};

void scope_read(hutch *h, struct scope *scope);
struct held held_of(const struct scope *scope);
/* On the loop, before a check: a live grant may have added some. */
void scope_read_masks(struct scope *scope);
bool is_within(const char *path, const struct strings *folders);
/* Whether writes of a sandbox there reach the host at once, covers aside. */
bool is_exposed(const struct scope *scope, const char *path);
/* The same, for a caller that knows whether the path is a link. */
bool is_exposed_as(const struct scope *scope, const char *path, bool link);
/* Whether a mask or a denial holds there. */
bool is_masked(const struct scope *scope, const char *path);
bool is_excepted(const struct scope *scope, const char *path);
/* Whether an exception names something in this folder, by way of the folder's own name. */
bool has_exception_below(const struct scope *scope, const char *folder);

/* The path for a message: relative if it is in the project. */
const char *shown(const struct scope *scope, const char *path);
/* Makes the call, or leaves it in the scope's wishes. */
void wish(const struct scope *scope, struct wish call);
/* Sends a `guard` event. `key` may be NULL. */
void emit(const struct scope *scope, const char *path, const char *action, const char *key);
/* A file of the guard's state, in `folder`, that is named after a path. */
char *state_file(const struct scope *scope, const char *folder, const char *path);
