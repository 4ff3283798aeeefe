/* For each file that was copied between the host's state and the private one, both sides' stamps.
 */
#pragma once

#include "helpers/text.h"

struct copied {
    const char *path; /* the host's, as the agent spells it; a folder's ends with "/" */
    uint64_t host;
    uint64_t private; /* 0 once the copy is known to differ */
    bool seen;        /* by the present pass */
    bool removed;
};

struct index {
    struct arena *arena;
    const char *file;
    struct copied *items;
    size_t sorted, count; /* those that were read come first, in order */
    bool changed;
};

/* One that is absent or damaged is empty, and the files are then compared by content. */
struct index index_read(struct arena *arena, const char *file);
/* Finds one that was read, and marks it as seen. The pointer lasts until the next index_put. */
struct copied *index_find(struct index *index, const char *path);
void index_put(struct index *index, const char *path, uint64_t host, uint64_t private);
void index_remove(struct index *index, struct copied *item);
int index_write(struct index *index);
