/* The changes that a command acts on, from all of a project's stores. */
#pragma once

#include "scan.h"

struct changes {
    struct tools *tools;
    struct scan **scans;
    size_t scan_count;
    struct entry **entries; /* of all the scans */
    size_t count;
    struct repository **repositories; /* not those that the sandbox removed */
    size_t repository_count;
    struct checkout **checkouts; /* of those */
    size_t checkout_count;
};

/* Keeps the pointer. */
void changes_add(struct changes *changes, struct scan *scan);
/* Finds what belongs together, and merges what both sides changed. */
void changes_examine(const struct changes *changes);
/* Selects what is at or below an absolute path, and says whether any of it is pending. */
bool changes_select(const struct changes *changes, const char *path, bool force);
/* The absolute path of a changed ref that git would know by this name, or NULL. */
const char *changes_ref_path(const struct changes *changes, const char *name);
/* Whether it is to be applied, as far as is known. */
bool entry_chosen(const struct entry *entry);
