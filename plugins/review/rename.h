/* Tells where a file's content went. A layer shows a rename only as a deletion and an addition. */
#pragma once

#include "scan.h"

/* Sets `moved_to` and `moved_from`. */
void rename_find(const struct scan *scan);
/* Whether it is the new name of a file that is gone, and can be shown as one change with that. */
bool rename_is_plain(const struct entry *entry);
