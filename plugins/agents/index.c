/* The file is a version line, then "HOST PRIVATE PATH" with a NUL after each. */
#include "index.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "disk.h"
#include "helpers/buffer.h"
#include "helpers/file.h"

enum { INDEX_MAX = 1 << 30 };

static const char version[] = "1\n";

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct copied *)a)->path, ((const struct copied *)b)->path);
}

struct index index_read(struct arena *arena, const char *file)
{
    struct index index = {.arena = arena, .file = file};
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, file, 0, INDEX_MAX, &text, &size) < 0 || !text_after(text, version))
        return index;
    for (char *at = text + strlen(version); at < text + size; at += strlen(at) + 1) {
        struct copied item = {.host = strtoull(at, &at, 16)};
        item.private = strtoull(at, &at, 16);
        item.path = text_after(at, " ");
        if (item.path)
            *ARENA_PUSH(arena, index.items, index.count) = item;
    }
    index.sorted = index.count;
    return index;
}

struct copied *index_find(struct index *index, const char *path)
{
    struct copied *item = index->sorted ? bsearch(&(struct copied){.path = path}, index->items,
                                                  index->sorted, sizeof *item, by_path)
                                        : NULL;
    if (item)
        item->seen = true;
    return item;
}

void index_put(struct index *index, const char *path, uint64_t host, uint64_t private)
{
    struct copied *item = index_find(index, path);
    if (item && item->host == host && item->private == private)
        return;
    item = item ? item : ARENA_PUSH(index->arena, index->items, index->count);
    *item = (struct copied){path, host, private, .seen = true};
    index->changed = true;
}

void index_remove(struct index *index, struct copied *item)
{
    item->removed = index->changed = true;
}

int index_write(struct index *index)
{
    if (!index->changed)
        return 0;
    qsort(index->items, index->count, sizeof *index->items, by_path);
    auto_buffer struct buffer out = {0};
    buffer_add_text(&out, version);
    for (const struct copied *at = index->items; at != index->items + index->count; at++) {
        if (at->removed || (at != index->items && by_path(at, at - 1) == 0))
            continue;
        buffer_printf(&out, "%" PRIx64 " %" PRIx64 " %s", at->host, at->private, at->path);
        buffer_add(&out, "", 1);
    }
    return disk_write(index->file, (struct content){.text = out.bytes, .size = out.size}, 0, NULL);
}
