#include "show.h"

#include <inttypes.h>

#include "ignored.h"

void show_fold(const struct changes *changes)
{
    for (size_t i = 0; i < changes->scan_count; i++)
        ignored_mark(changes->scans[i]);
    for (size_t i = changes->count; i-- > 0;) {
        struct entry *entry = changes->entries[i];
        if (entry->ignored && (entry->ignored->named || !entry->ignored->selected) && !entry->whole)
            entry->ignored = NULL;
    }
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (entry->large_file && entry->selected && !entry->named && !entry->held)
            entry->ignored = entry->parent->large_file ? entry->parent->ignored : entry;
    }
}

bool show_alone(const struct entry *entry)
{
    return entry->selected && entry_pending(entry) && !entry->ignored;
}

const char *show_count(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *size_text(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return show_count(arena, bytes, "byte");
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %s", size, units[unit]);
}

const char *show_folded_kind(const struct entry *top)
{
    return top->large_file ? "LFS" : "ignored";
}

const char *show_folded(const struct changes *changes, size_t index)
{
    const struct entry *top = changes->entries[index];
    struct arena *arena = changes->tools->arena;
    struct whole sum = {0};
    if (top->ignored != top || !top->selected)
        return NULL;
    for (; index < changes->count && changes->entries[index]->store == top->store &&
           entry_within(changes->entries[index], top->path);
         index++)
        if (changes->entries[index]->ignored == top && entry_pending(changes->entries[index]))
            entry_count(changes->entries[index], &sum);
    if (sum.files + sum.folders == 0)
        return NULL;
    return arena_printf(arena, "%s, %s", show_count(arena, sum.files, "file"),
                        size_text(arena, sum.bytes));
}

int32_t show_print(hutch *h, int fd, struct buffer *out)
{
    int result = file_write_all(fd, out->bytes, out->size);
    buffer_drop(out, out->size);
    if (result == -EPIPE)
        return result;
    return result < 0 ? hutch_fail(h, "write the output: %s", strerror(-result)) : 0;
}
