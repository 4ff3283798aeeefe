/* Following a root that the host renames. The sandbox keeps it, while the records stay with the old
 * path. */
#pragma once

#include "record.h"

struct anchor {
    const char *root;
    int folder;
};

struct anchors {
    struct anchor *items;
    size_t count;
};

/* Adds one for each root that has none. */
void anchors_add(const struct scope *scope, struct anchors *anchors);
/* If the root is elsewhere now, makes a record for that place, with its refs but none of its files.
 */
bool anchor_moved(const struct scope *scope, const struct anchor *anchor,
                  const struct records *records, struct record *moved);
