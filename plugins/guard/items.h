/* The format of the guard's own files: a line with the version, and then items. An item is a line
 * with a letter, its numbers and the sizes of its two texts, and then the texts. */
#pragma once

#include "helpers/buffer.h"
#include "helpers/text.h"

enum { ITEM_NUMBERS = 5, ITEMS_SIZE_MAX = 256 << 20 };

struct item {
    char tag;
    const char *path;
    uint64_t numbers[ITEM_NUMBERS];
    const char *bytes; /* or NULL; once read, a NUL follows them */
    size_t size;
};

/* What is left to read. */
struct items {
    const char *at, *end;
};

void items_begin(struct buffer *out);
void items_add(struct buffer *out, struct item item);
/* Replaces a file by rename, and makes its folder. It does not wait for the disk. */
int items_save(const char *path, const struct buffer *items);

/* False if the text, which a NUL must follow, is not of this version. */
bool items_open(struct items *items, const char *text, size_t size);
/* A file that is absent or of another version has no items. */
struct items items_load(struct arena *arena, const char *path);
/* False at the end, and at an item that a crash cut short. The texts are not copied. */
bool items_next(struct items *items, struct item *item);
