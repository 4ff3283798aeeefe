#include "baseline.h"

#include "refs.h"
#include "repositories.h"

/* A file past this has no copy, so a change to it can only be named. */
enum { COPIES_SIZE_MAX = 32 << 20 };

static void take_file(const struct scope *scope, struct record *record, const char *path)
{
    if (map_get(&record->entry_by_path, path))
        return;
    struct version version = version_at(scope, path);
    if (!version.mode || S_ISDIR(version.mode) ||
        (record->joined && is_fresh(version.changed, record->since)))
        return;
    if (record->unsaved.size < COPIES_SIZE_MAX)
        version_read(hutch_arena(scope->h), path, &version);
    record_add(scope, record,
               (struct item){'F',
                             path,
                             {version.mode, version.identity, version.changed, version.size},
                             version.bytes,
                             version.size});
}

static void take_place(const struct scope *scope, struct record *record, const struct place *place)
{
    if (map_get(&record->place_by_path, place->path))
        return;
    /* The runs before this one had no cover there. */
    unsigned flags = place->flags & (PLACE_PARTIAL | (record->joined ? 0 : PLACE_COVERED));
    uint64_t identity = flags & PLACE_COVERED ? version_at(scope, place->path).identity : 0;
    record_add(scope, record, (struct item){'P', place->path, {place->kind, flags, identity}});
    for (size_t i = 0; i < place->files.count; i++)
        take_file(scope, record, place->files.items[i]);
}

static void take_repository(const struct scope *scope, struct record *record,
                            const struct git_repository *git, bool with_refs)
{
    if (map_get(&record->noted, git->folder))
        return;
    struct arena *arena = hutch_arena(scope->h);
    auto_buffer struct buffer text = {0};
    buffer_printf(&text, "%s%c%s%c%s", git->top, '\0', git->common, '\0',
                  with_refs ? refs_snapshot(arena, git) : "");
    record_add(scope, record,
               (struct item){'G', git->folder, .bytes = arena_copy(arena, text.bytes, text.size),
                             .size = text.size});
}

static void take_names(const struct scope *scope, const struct records *records, char tag,
                       const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct record *record = record_for(records, paths->items[i]);
        if (record && (tag == 'T' ? !list_has(strings_list(&record->tops), paths->items[i])
                                  : !map_get(&record->noted, paths->items[i])))
            record_add(scope, record, (struct item){tag, paths->items[i]});
    }
}

/* A cover vouches for the host's side only while every run that can write there has it. */
static void note_missing_covers(const struct finds *finds, struct record *record)
{
    const struct scope *scope = finds->scope;
    for (size_t i = 0, count = record->place_count; i < count; i++) {
        const struct place *theirs = map_get(&record->place_by_path, record->places[i]->path);
        const struct place *ours = place_of(&finds->by_path, theirs->path);
        bool mapped = scope->coming ? path_within(theirs->path, scope->coming) != NULL
                                    : is_within(theirs->path, &scope->roots);
        if (mapped && (theirs->flags & PLACE_COVERED) && !(ours && (ours->flags & PLACE_COVERED)) &&
            is_exposed(scope, theirs->path) && !is_excepted(scope, theirs->path))
            record_add(
                scope, record,
                (struct item){'P', theirs->path, {theirs->kind, theirs->flags & ~PLACE_COVERED}});
    }
}

void baseline_take(const struct finds *finds, const struct strings *tops, struct records *records)
{
    const struct scope *scope = finds->scope;
    for (size_t i = 0; i < records->count; i++)
        note_missing_covers(finds, &records->items[i]);
    for (size_t i = 0; i < finds->count; i++) {
        const struct place *place = finds->places[i];
        struct record *record = record_for(records, place->path);
        if (record && place->kind >= KIND_CHECKED)
            take_place(scope, record, place);
    }
    struct map commons = {0};
    for (size_t i = 0; i < finds->repository_count; i++) {
        const struct git_repository *git = &finds->repositories[i].git;
        struct record *record = record_for(records, git->folder);
        if (record)
            take_repository(scope, record, git, map_add(finds->arena, &commons, git->common));
    }
    take_names(scope, records, 'T', tops);
    take_names(scope, records, 'S', &finds->sites);
}

static void find_again(struct finds *finds, const struct record *record)
{
    for (size_t i = 0; i < record->repository_count; i++)
        find_repository(finds, &record->repositories[i].git, 0);
    for (size_t i = 0; i < record->tops.count; i++) {
        find_top(finds, record->tops.items[i], PLACE_SURE);
        find_repository_at(finds, record->tops.items[i], 0);
    }
    for (size_t i = 0; i < record->sites.count; i++)
        find_site(finds, record->sites.items[i], PLACE_SURE);
    for (size_t i = 0; i < record->place_count; i++) {
        const struct place *place = record->places[i];
        if (!map_get(&finds->by_path, place->path))
            find_path(finds, "/", place->path, place->kind, 0);
    }
}

void baseline_find(struct finds *finds, const struct records *records)
{
    for (size_t i = 0; i < records->count; i++)
        find_again(finds, &records->items[i]);
}
