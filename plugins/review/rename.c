#include "rename.h"

#include <fcntl.h>

#include "common/tree.h"
#include "origin.h"

enum { START_SIZE = 256 * 1024, PAIRS_MAX = 250000, LINE_MIN = 3, SIMILAR_PERCENT = 50 };

/* One side of a changed file. */
struct version {
    struct entry *entry;
    bool new;
    off_t size;
    bool read, taken;
    uint64_t hash;   /* of its start */
    uint64_t *lines; /* their hashes, sorted */
    size_t line_count;
};

struct versions {
    struct version *items;
    size_t count;
};

static uint64_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
    return hash;
}

static int by_number(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

/* The host's file may have changed since the sandbox moved it. */
static const char *read_start(struct arena *arena, const struct version *version, size_t *size)
{
    const struct entry *entry = version->entry;
    int root = version->new ? entry->store->upper : entry->store->host;
    const char *text = !version->new && entry->conflict ? origin_read(entry, size) : NULL;
    if (text)
        return text;
    auto_close int folder = tree_open_parent(root, entry->path);
    if (S_ISLNK(version->new ? entry->new : entry->old)) {
        text = tree_link(arena, folder, path_name(entry->path));
        *size = text ? strlen(text) : 0;
        return text;
    }
    size_t room = version->size < START_SIZE ? (size_t)version->size : START_SIZE;
    char *start = arena_alloc(arena, room + 1);
    auto_close int fd = tree_open(folder, path_name(entry->path), O_RDONLY);
    ssize_t count = read(fd, start, room);
    *size = count < 0 ? 0 : (size_t)count;
    return start;
}

static void read_version(struct arena *arena, struct version *version, bool lines)
{
    if (version->read && (!lines || version->lines))
        return;
    auto_arena struct arena scratch = {0};
    size_t size = 0;
    const char *text = read_start(&scratch, version, &size);
    version->read = true;
    version->hash = hash_bytes(text, size);
    for (size_t at = 0; lines && at < size;) {
        const char *end = memchr(text + at, '\n', size - at);
        size_t length = end ? (size_t)(end - text) - at : size - at;
        if (length >= LINE_MIN || size < 16)
            *ARENA_PUSH(arena, version->lines, version->line_count) = hash_bytes(text + at, length);
        at += length + 1;
    }
    if (version->line_count > 1)
        qsort(version->lines, version->line_count, sizeof *version->lines, by_number);
}

static bool is_gone(const struct entry *entry)
{
    return !entry->new || S_ISDIR(entry->new);
}

static void join(struct version *old, struct version *new)
{
    old->taken = true;
    old->entry->moved_to = new->entry;
    if (is_gone(old->entry)) {
        new->taken = true;
        new->entry->moved_from = old->entry;
    }
}

static int by_size(const void *a, const void *b)
{
    off_t one = ((const struct version *)a)->size, other = ((const struct version *)b)->size;
    return (one > other) - (one < other);
}

static bool has_size(const struct versions *versions, const struct version *version)
{
    return bsearch(version, versions->items, versions->count, sizeof *version, by_size) != NULL;
}

/* A map from "SIZE HASH NAME" to each free version whose size the other side has too. */
static struct map by_content(struct arena *arena, const struct versions *versions,
                             const struct versions *others, bool named)
{
    struct map keys = {0};
    for (struct version *at = versions->items; at < versions->items + versions->count; at++) {
        if (at->taken || (!named && at->size == 0) || !has_size(others, at))
            continue;
        read_version(arena, at, false);
        map_add(arena, &keys,
                arena_printf(arena, "%lld %llx %s", (long long)at->size,
                             (unsigned long long)at->hash, named ? path_name(at->entry->path) : ""),
                (const char *)at);
    }
    map_sort(&keys);
    return keys;
}

static void join_equal(struct arena *arena, const struct versions *olds,
                       const struct versions *news, bool named)
{
    struct map from = by_content(arena, olds, news, named),
               to = by_content(arena, news, olds, named);
    for (size_t i = 0, j = 0; i < from.count && j < to.count;) {
        struct version *old = (struct version *)from.items[i].value;
        struct version *new = (struct version *)to.items[j].value;
        int order = strcmp(from.items[i].key, to.items[j].key);
        /* A file whose mode alone changed has its content still. */
        if (order == 0 && old->entry != new->entry)
            join(old, new);
        i += order <= 0;
        j += order > 0 || (order == 0 && new->taken);
    }
}

static size_t similarity(struct arena *arena, struct version *old, struct version *new)
{
    if (old->size > 4 * new->size || new->size > 4 * old->size)
        return 0;
    read_version(arena, old, true);
    read_version(arena, new, true);
    size_t common = 0;
    for (size_t i = 0, j = 0; i < old->line_count && j < new->line_count;) {
        int order = by_number(&old->lines[i], &new->lines[j]);
        common += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return common ? 200 * common / (old->line_count + new->line_count) : 0;
}

static struct versions free_files(struct arena *arena, const struct versions *all)
{
    struct versions found = {0};
    for (const struct version *at = all->items; at < all->items + all->count; at++)
        if (!at->taken && S_ISREG(at->new ? at->entry->new : at->entry->old) &&
            (at->new ? !S_ISREG(at->entry->old) || at->entry->conflict : is_gone(at->entry)))
            *ARENA_PUSH(arena, found.items, found.count) = *at;
    return found;
}

/* Where the files are many, only those of the same name are compared. */
static void join_similar(struct arena *arena, struct versions olds, struct versions news)
{
    bool many = olds.count * news.count > PAIRS_MAX;
    for (size_t i = 0; i < olds.count && i * news.count < (size_t)PAIRS_MAX * 100; i++) {
        struct version *old = &olds.items[i], *best = NULL;
        size_t best_score = SIMILAR_PERCENT - 1;
        const char *name = path_name(old->entry->path);
        for (struct version *new = news.items; new &&new < news.items + news.count; new ++) {
            bool skipped = new->taken || (many && !text_equal(name, path_name(new->entry->path)));
            size_t score = skipped ? 0 : similarity(arena, old, new);
            if (score > best_score) {
                best = new;
                best_score = score;
            }
        }
        if (best)
            join(old, best);
    }
}

static void add_version(struct arena *arena, struct versions *versions, struct entry *entry,
                        bool new)
{
    mode_t mode = new ? entry->new : entry->old;
    size_t size = (size_t)(new ? entry->new_size : entry->old_size);
    if (!new && entry->conflict)
        origin_read(entry, &size);
    if (S_ISREG(mode) || S_ISLNK(mode))
        *ARENA_PUSH(arena, versions->items, versions->count) =
            (struct version){entry, new, (off_t)size};
}

void rename_find(const struct scan *scan)
{
    auto_arena struct arena arena = {0};
    struct versions olds = {0}, news = {0};
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        if (!entry_pending(entry) || entry->repository || entry->git_folder)
            continue;
        add_version(&arena, &olds, entry, false);
        add_version(&arena, &news, entry, true);
    }
    if (olds.count == 0 || news.count == 0)
        return;
    qsort(olds.items, olds.count, sizeof *olds.items, by_size);
    qsort(news.items, news.count, sizeof *news.items, by_size);
    join_equal(&arena, &olds, &news, true);
    join_equal(&arena, &olds, &news, false);
    join_similar(&arena, free_files(&arena, &olds), free_files(&arena, &news));
}

bool rename_is_plain(const struct entry *entry)
{
    const struct entry *old = entry ? entry->moved_from : NULL;
    return old && !old->new && !entry->old && !entry->swap && !old->swap &&
           old->selected == entry->selected && !((old->old ^ entry->new) & S_IFMT);
}
