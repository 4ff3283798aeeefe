/* A change as a patch in git's format. The host's diff program finds the hunks. */
#pragma once

#include "scan.h"

enum { PATCH_HEADER = 'd' };

struct line_count {
    size_t added, removed;
    bool binary;
};

/* False for folders and FIFOs, and for a rename's old name, which the new one's patch covers. */
bool patch_shows(const struct entry *entry);
/* Returns a failure, or NULL. */
const char *patch_add(struct buffer *out, const struct entry *entry);
/* PATCH_HEADER, or the first character of a hunk's line. */
char patch_line_kind(const char *line, char previous);
/* Adds a patch's lines to a count. */
void patch_count(const char *patch, struct line_count *count);
