#include "items.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "helpers/sdk.h"

#define FIRST_LINE "hutch guard 1\n"

void items_begin(struct buffer *out)
{
    buffer_add_text(out, FIRST_LINE);
}

void items_add(struct buffer *out, struct item item)
{
    const uint64_t *n = item.numbers;
    size_t path_size = strlen(item.path) + 1;
    buffer_printf(out, "%c %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %zu %zu\n",
                  item.tag, n[0], n[1], n[2], n[3], n[4], path_size,
                  item.bytes ? item.size + 1 : 0);
    buffer_add(out, item.path, path_size);
    if (item.bytes) {
        buffer_add(out, item.bytes, item.size);
        buffer_add(out, "", 1);
    }
}

int items_save(const char *path, const struct buffer *items)
{
    auto_arena struct arena scratch = {0};
    char *draft = arena_printf(&scratch, "%s-XXXXXX", path);
    int result = folder_make(path_parent(&scratch, path));
    auto_close int fd = result < 0 ? -1 : mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return result < 0 ? result : -errno;
    result = file_write_all(fd, items->bytes, items->size);
    if (result == 0 && rename(draft, path) < 0)
        result = -errno;
    if (result < 0)
        unlink(draft);
    return result;
}

bool items_open(struct items *items, const char *text, size_t size)
{
    const char *first = text_after(text, FIRST_LINE);
    *items = first ? (struct items){first, text + size} : (struct items){0};
    return first != NULL;
}

struct items items_load(struct arena *arena, const char *path)
{
    struct items items = {0};
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, path, 0, ITEMS_SIZE_MAX, &text, &size) == 0)
        items_open(&items, text, size);
    return items;
}

static bool take_number(const char **at, uint64_t *number)
{
    char *end = NULL;
    if ((*at)[0] != ' ' || (*at)[1] < '0' || (*at)[1] > '9')
        return false;
    *number = strtoull(*at + 1, &end, 10);
    *at = end;
    return true;
}

static bool take_text(const char **at, const char *end, uint64_t size, const char **text)
{
    if (size == 0 || size > (uint64_t)(end - *at) || (*at)[size - 1] != '\0')
        return false;
    *text = *at;
    *at += size;
    return true;
}

bool items_next(struct items *items, struct item *item)
{
    if (items->at == items->end)
        return false;
    const char *at = items->at;
    uint64_t path_size = 0, size = 0;
    *item = (struct item){*at++};
    for (size_t i = 0; i < ITEM_NUMBERS; i++)
        if (!take_number(&at, &item->numbers[i]))
            return false;
    if (!take_number(&at, &path_size) || !take_number(&at, &size) || *at++ != '\n' ||
        !take_text(&at, items->end, path_size, &item->path) ||
        (size > 0 && !take_text(&at, items->end, size, &item->bytes)))
        return false;
    item->size = size > 0 ? size - 1 : 0;
    items->at = at;
    return true;
}
