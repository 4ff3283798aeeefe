/* The parts of the rescue plugin. They run when nothing runs inside any more. */
#pragma once

#include "helpers/sdk.h"

/* The files, links and whole folders that the sandbox left in its private home and beside the
 * project, by their paths. */
struct strings find_leftovers(hutch *h);

/* Starts as {0}. */
struct survey {
    uint64_t size;          /* as tree_copy counts it */
    size_t files;           /* links too */
    struct strings guarded; /* the paths that a pattern matches */
};

/* Looks through `path`, whose parent is `folder`, until the size passes `limit`, and lets its owner
 * read all of it. The patterns are relative to any folder. */
void survey_take(hutch *h, int folder, const char *path, const char *const *patterns,
                 uint64_t limit, struct survey *survey);
