/* A settings file that lies outside the state folders, such as one directly in home. Each run gets
 * its private copy's text, and hands back what it made of that. */
#pragma once

#include "merge.h"

struct loose {
    struct merged *file;
    const char *covered; /* the host's file, where that shows inside too */
    struct document given;
};

void loose_plan(const struct store *store, struct loose *loose);
/* After the merge at launch. */
int32_t loose_prepare(const struct store *store, struct loose *loose);
/* Before the merge at exit. */
void loose_finish(const struct store *store, const struct loose *loose);
