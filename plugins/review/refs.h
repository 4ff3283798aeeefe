/* Git's files of refs. The sandbox wrote some of them, so what git would not take is left out. */
#pragma once

#include "git.h"

/* These keep commits reachable, and the sandbox has no say in them. */
#define REPLACED_REFS "refs/hutch/replaced/"

enum { REF_FILE_MAX = 4096, REF_LIST_MAX = 256 << 20 };

/* Whether a name starts with "refs/" and follows git's rules. */
bool refs_valid_name(const char *name);
/* A loose file's value, as in struct ref; NULL if the text is NULL or no value. */
const char *refs_value(struct arena *arena, const char *text);
/* Adds what a packed-refs file lists, but for the stash. The text may be NULL. */
void refs_add_packed(struct arena *arena, const char *text, struct map *refs);
/* Adds the stashes of a log, by the names and with the notes of struct ref. */
void refs_add_stashes(struct arena *arena, const char *text, struct map *notes);
/* The ID in a stash's name. */
const char *refs_stash_id(struct arena *arena, const char *name);

struct host_refs {
    struct map values; /* refs, stashes and HEADs */
    struct map packed, notes;
    const char *error; /* why git could not read a reftable; or NULL */
};

/* What the stacks of a reftable_view have. */
struct host_refs refs_of_tables(struct git *view);
/* What a repository's folder has now. */
struct host_refs refs_of_host(struct tools *tools, const char *common);
/* The ID that a name leads to, or "". */
const char *refs_resolve(const struct map *values, const char *name);
