#include "compare.h"

#include <stdio.h>

/* Past this, files are told apart by their stamps, and saved without being read here. */
enum { READ_SIZE_MAX = 128 << 20 };

struct comparison {
    const struct finds *finds;
    const struct records *records;
    uint64_t unsearched;
    struct changes changes;
    struct map seen;
    uint64_t read;
};

static void read_now(struct comparison *comparison, struct change *change)
{
    if (comparison->read > READ_SIZE_MAX && S_ISREG(change->now.mode) && change->now.size > BUFSIZ)
        change->now.error = -EFBIG;
    else
        version_read(comparison->finds->arena, change->path, &change->now);
    comparison->read += change->now.bytes ? change->now.size : 0;
}

static void add(struct comparison *comparison, struct change change)
{
    const struct scope *scope = comparison->finds->scope;
    if (is_excepted(scope, change.path) || !is_exposed(scope, change.path))
        return;
    const struct place *place = place_of(&change.record->place_by_path, change.path);
    if (place && (place->flags & PLACE_COVERED)) {
        change.covered = true;
        change.bare =
            !place->identity || place->identity != version_at(scope, place->path).identity;
    } else if (change.before.mode && is_masked(scope, change.path)) {
        change.covered = change.bare = true;
    }
    if (change.kind >= KIND_CHECKED && !change.now.bytes)
        read_now(comparison, &change);
    struct changes *changes = &comparison->changes;
    *ARENA_PUSH(comparison->finds->arena, changes->items, changes->count) = change;
}

/* An old file comes to a new place only with a folder above it. A rename changes both that folder
 * and the one that holds it. */
static bool may_have_moved(const struct change *change)
{
    auto_arena struct arena scratch = {0};
    struct stat status;
    bool inner = false;
    for (const char *folder = change->path; strlen(folder) > strlen(change->record->root);) {
        folder = path_parent(&scratch, folder);
        bool outer =
            lstat(folder, &status) == 0 && is_fresh(time_of(status.st_ctim), change->record->since);
        if (inner && outer)
            return true;
        inner = outer;
    }
    return false;
}

/* As after `chmod -R`. The sandbox could forge these times, so such a file is still named. */
static bool seems_unwritten(const struct change *change)
{
    auto_arena struct arena scratch = {0};
    uint64_t since = change->record->since, born = birth_of(change->path);
    struct stat file, folder;
    return born && !is_fresh(born, since) && lstat(change->path, &file) == 0 &&
           lstat(path_parent(&scratch, change->path), &folder) == 0 &&
           !is_fresh(time_of(file.st_mtim), since) && !is_fresh(time_of(folder.st_mtim), since);
}

/* Whether a file that is in no record may be the sandbox's. */
static bool is_suspect(const struct comparison *comparison, struct change *change)
{
    const struct place *place = place_of(&change->record->place_by_path, change->path);
    bool partial = place && (place->flags & PLACE_PARTIAL);
    bool sure = !partial && (place || (change->flags & PLACE_SURE));
    bool fresh = is_fresh(change->now.changed, change->record->since);
    change->recorded = sure;
    if (fresh || change->kind < KIND_CHECKED) {
        change->doubtful = partial || (fresh && !sure && seems_unwritten(change));
        return fresh;
    }
    if (sure)
        return change->kind >= KIND_POINTER || may_have_moved(change);
    change->doubtful = true;
    return may_have_moved(change) ||
           (comparison->unsearched && is_fresh(change->now.changed, comparison->unsearched));
}

static void compare_file(struct comparison *comparison, const struct place *place, const char *path)
{
    const struct scope *scope = comparison->finds->scope;
    struct change change = {path, place->kind, place->flags, record_for(comparison->records, path)};
    if (!change.record || !map_add(comparison->finds->arena, &comparison->seen, path))
        return;
    const struct entry *entry = map_get(&change.record->entry_by_path, path);
    change.now = version_at(scope, path);
    if (S_ISDIR(change.now.mode))
        change.now = (struct version){0};
    if (!entry) {
        if (change.now.error || (change.now.mode && is_suspect(comparison, &change)))
            add(comparison, change);
        return;
    }
    change.before = entry->version;
    change.recorded = true;
    /* A file that changed in the tick of the launch may change again with the same stamp. */
    if (!is_fresh(change.now.changed, change.record->since) &&
        version_equal(&change.before, &change.now))
        return;
    read_now(comparison, &change);
    if (!version_equal(&change.before, &change.now))
        add(comparison, change);
}

static void compare_place(struct comparison *comparison, const struct place *place)
{
    const struct finds *finds = comparison->finds;
    for (size_t i = 0; i < place->files.count; i++)
        if (place_of(&finds->by_path, place->files.items[i]) == place)
            compare_file(comparison, place, place->files.items[i]);
    const struct record *record = record_for(comparison->records, place->path);
    const struct place *before = record ? map_get(&record->place_by_path, place->path) : NULL;
    if (!record || !(place->flags & PLACE_PARTIAL) || finds->moment == RUNNING)
        return;
    struct version now = version_at(finds->scope, place->path);
    if (is_fresh(now.changed, record->since) ||
        (place->kind >= KIND_CHECKED && before && !(before->flags & PLACE_PARTIAL)))
        add(comparison, (struct change){place->path, place->kind, place->flags, record,
                                        .now.error = place->files.count > 0 ? -E2BIG : -EACCES});
}

static void compare_gone(struct comparison *comparison, const struct record *record)
{
    for (size_t i = 0; i < record->entry_count; i++) {
        const char *path = record->entries[i]->path;
        const struct place *place = place_of(&record->place_by_path, path);
        if (place && !map_get(&comparison->seen, path))
            compare_file(comparison, place, path);
    }
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct change *)a)->path, ((const struct change *)b)->path);
}

struct changes compare(const struct finds *finds, const struct records *records,
                       uint64_t unsearched)
{
    struct comparison comparison = {finds, records, unsearched};
    for (size_t i = 0; i < finds->count; i++)
        compare_place(&comparison, finds->places[i]);
    for (size_t i = 0; finds->moment != RUNNING && i < records->count; i++)
        compare_gone(&comparison, &records->items[i]);
    if (comparison.changes.count > 1)
        qsort(comparison.changes.items, comparison.changes.count, sizeof(struct change), by_path);
    return comparison.changes;
}
