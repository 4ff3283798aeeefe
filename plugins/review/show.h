/* What `list`, `diff` and the summary of a run have in common. */
#pragma once

#include "changes.h"

/* Marks the ignored folders and LFS's stores, but for those in which a path was named. */
void show_fold(const struct changes *changes);
/* Whether it is a selected change that is shown by itself. */
bool show_alone(const struct entry *entry);
/* If the entry at `index` is an ignored folder with changes: "3 files, 2.0 KiB"; else NULL. */
const char *show_folded(const struct changes *changes, size_t index);
/* Why it is one row: "ignored" or "LFS". */
const char *show_folded_kind(const struct entry *top);
/* "1 file" or "2 files". */
const char *show_count(struct arena *arena, uint64_t count, const char *noun);
/* Writes and empties the buffer. Gives -EPIPE without a message. */
int32_t show_print(hutch *h, int fd, struct buffer *out);
