/* What earlier runs in the project found, so that a launch need not look through it. */
#pragma once

#include "find.h"

struct known {
    struct strings sites;    /* deep names that a pattern starts with, and deep `.git`s */
    struct strings gitlinks; /* the `.git`s among them that an index names */
    struct map has_site;
    struct known_index *indexes; /* those whose names are among the sites */
    size_t index_count;
    uint64_t unsearched; /* since when the search has not got to the end; or 0 */
    uint64_t told;       /* when the user was last told of that */
    bool changed;
};

void known_load(const struct scope *scope, struct known *known);
/* Forgets the sites that are gone. Losing the file loses only time. */
void known_save(const struct scope *scope, const struct known *known);
void known_add(const struct scope *scope, struct known *known, const char *site, bool gitlink);

/* Finds the places of the known sites, and of what each repository's index names. After the launch
 * it reads only the indexes that changed, and lists the files that they have to run in `staged`. */
void find_known(struct finds *finds, struct known *known, struct strings *staged);
