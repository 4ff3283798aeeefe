/* Finds the table's programs on PATH. Which of them a folder has is remembered until the folder
 * changes, since nearly every look would fail. */
#pragma once

#include "memory.h"
#include "table.h"

struct lookup {
    struct memory *memory;
    const struct table *table;
    struct strings wanted; /* every name that may be looked for */
    uint64_t wanted_hash;
    struct path_folder *folders;
    size_t count;
};

void lookup_init(struct lookup *lookup, struct memory *memory, const struct table *table);
bool lookup_has(const struct lookup *lookup, const struct stat *folder);
/* Adds the next folder of PATH that shows inside, unless it is there under another name. */
void lookup_add(struct lookup *lookup, const char *folder, const struct stat *status);
/* The first file of that name that can be run, or the first after `after`; else NULL. */
const char *lookup_find(const struct lookup *lookup, const char *name, const char *after);
/* Whether a version manager chooses what the program runs. */
bool lookup_is_shim(const struct lookup *lookup, const char *program);
/* The real file of a program that lookup_find gave. For a version manager's shim, that of the last
 * version which has the program. */
const char *lookup_real(const struct lookup *lookup, const char *program);
