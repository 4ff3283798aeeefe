/* Keeps the sandbox from leaving anything that the host's git or an agent would run unasked. The
 * stages point one way: find, record, compare, decide, carry out. */
#include "anchors.h"
#include "baseline.h"
#include "carry.h"
#include "covers.h"
#include "decide.h"
#include "live.h"
#include "private.h"
#include "question.h"
#include "report.h"
#include "repositories.h"
#include "search.h"
#include "spare.h"

/* A short run is spared the wait for the disk. */
enum { SYNC_AFTER_MS = 500 };

/* A folder that `hutch allow --rw-map` is about to add. */
struct grant {
    const char *folder; /* or NULL */
    struct finds finds;
    struct wishes wishes;
    struct strings events;
    bool ready;
};

struct guard {
    struct scope scope;
    struct known known;
    struct finds launch;
    struct strings tops;
    struct covers covers;
    struct records records;
    struct records first; /* as at launch, for the job that syncs them */
    struct grant grant;
    struct live live;
    struct anchors anchors;
    struct strings postponed; /* the events about killed runs */
    uint64_t killed;          /* when the oldest killed run began, or 0 */
};

static int32_t plan(hutch *h)
{
    names_share(h);
    return 0;
}

static void add_top(struct guard *guard, struct map *seen, const char *top, unsigned flags)
{
    struct arena *arena = guard->launch.arena;
    if ((!is_within(top, &guard->scope.roots) && !is_within(top, &guard->scope.reviewed)) ||
        !map_add(arena, seen, top))
        return;
    strings_add(arena, &guard->tops, top);
    find_top(&guard->launch, top, flags);
}

static void find_for_plan(struct guard *guard)
{
    const struct scope *scope = &guard->scope;
    struct finds *finds = &guard->launch;
    struct map seen = {0};
    find_first_repositories(finds);
    find_known(finds, &guard->known, NULL);
    add_top(guard, &seen, scope->project, PLACE_COVER);
    for (size_t i = 0; i < scope->roots.count; i++)
        add_top(guard, &seen, scope->roots.items[i], PLACE_COVER);
    for (const struct repository *at = finds->repositories; at && at->git.top; at++)
        if (!text_equal(at->git.top, at->git.folder))
            add_top(guard, &seen, at->git.top,
                    work_tree_flags(finds, &at->git, at->flags) & PLACE_COVER);
    unsigned strict = PLACE_COVER | PLACE_WATCH | PLACE_ABSENT;
    for (const char *const *path = hutch_facts(scope->h, "guard-host"); *path; path++)
        find_path(finds, "/", *path, KIND_CHECKED, strict);
    for (const char *const *path = hutch_option(scope->h, "guard-path"); *path; path++)
        find_path(finds, "/", hutch_path(scope->h, *path), KIND_CHECKED, strict);
}

static int32_t planned(hutch *h)
{
    struct guard *guard = h->data = arena_alloc(hutch_arena(h), sizeof *guard);
    scope_read(h, &guard->scope);
    guard->launch = (struct finds){&guard->scope, hutch_arena(h), PLANNING};
    guard->records.folder = -1;
    live_init(&guard->live, &guard->scope, &guard->records, &guard->known);
    known_load(&guard->scope, &guard->known);
    find_for_plan(guard);
    covers_plan(&guard->scope, &guard->launch, &guard->covers);
    live_plan(&guard->live, &guard->launch);
    return spare_mount_points(&guard->launch);
}

/* Finds, compares and decides, for all that the records cover. */
static struct changes examine(const struct scope *scope, const struct records *records,
                              struct known *known, enum occasion occasion, struct unseens *unseen)
{
    struct arena *arena = hutch_arena(scope->h);
    struct finds finds = {scope, arena, ENDED};
    struct strings roots = {0}, staged = {0};
    uint64_t unsearched = known->unsearched;
    for (size_t i = 0; i < records->count; i++)
        strings_add(arena, &roots, records->items[i].root);
    baseline_find(&finds, records);
    search(&finds, known, &roots);
    find_known(&finds, known, &staged);

    struct changes changes = compare(&finds, records, unsearched);
    *unseen = (struct unseens){0};
    *scope->git_spent = (struct spent){0};
    history_track(scope, &changes);
    history_staged(scope, records, &staged, unseen);
    history_refs(scope, records, unseen);
    decide(scope, &changes, occasion);
    return changes;
}

/* For a record that is not this run's to carry out. */
static void name_changes(struct guard *guard, struct record *record, enum occasion occasion)
{
    struct scope scope = guard->scope;
    scope.roots = scope.joined = (struct strings){0};
    strings_add(hutch_arena(scope.h), &scope.joined, record->root);
    scope.since = record->since;
    if (occasion == AFTER_A_KILL)
        scope.postponed = scope.coming ? &guard->grant.events : &guard->postponed;
    struct unseens unseen;
    struct changes changes =
        examine(&scope, &(struct records){record, 1}, &guard->known, occasion, &unseen);
    report(&scope, &changes, false, &unseen, NULL);
}

static void name_moved(struct guard *guard)
{
    for (size_t i = 0; i < guard->anchors.count; i++) {
        struct record moved;
        if (anchor_moved(&guard->scope, &guard->anchors.items[i], &guard->records, &moved))
            name_changes(guard, &moved, AFTER_A_MOVE);
    }
}

/* Takes the lock, and leaves it taken. */
static void open_records(struct guard *guard)
{
    struct records killed = {0};
    records_lock(&guard->scope, &guard->records);
    records_join(&guard->scope, &guard->records, &killed);
    for (size_t i = 0; i < killed.count; i++) {
        if (!guard->killed || killed.items[i].since < guard->killed)
            guard->killed = killed.items[i].since;
        name_changes(guard, &killed.items[i], AFTER_A_KILL);
        unlink(killed.items[i].file);
    }
    records_begin(&guard->scope, &guard->records);
    anchors_add(&guard->scope, &guard->anchors);
}

/* It looks again, as a run that has ended since the plan may have put files back. */
static void take_baseline(struct guard *guard, const struct strings *absent)
{
    struct finds *finds = &guard->launch;
    finds->moment = LAUNCHING;
    finds->sites = (struct strings){0};
    find_known(finds, &guard->known, NULL);
    for (size_t i = 0; i < guard->tops.count; i++)
        find_top(finds, guard->tops.items[i], 0);
    for (size_t i = 0; i < absent->count; i++)
        find_path(finds, "/", absent->items[i], KIND_PRIVATE, PLACE_ABSENT);
    baseline_take(finds, &guard->tops, &guard->records);
    records_save(&guard->scope, &guard->records);
}

static void prepare_private(struct guard *guard, const struct held_rows *rows,
                            const struct strings *absent)
{
    const struct scope *scope = &guard->scope;
    for (size_t i = 0; i < guard->covers.shadow_count; i++)
        shadow_prepare(scope, rows, &guard->covers.shadows[i]);
    for (size_t i = 0; i < guard->covers.private_count; i++)
        private_bring_in(scope, guard->covers.private[i].place);
    for (size_t i = 0; i < absent->count; i++) {
        int result = private_put_back(scope, absent->items[i]);
        if (result < 0)
            hutch_say(scope->h, HUTCH_WARNING, "guard: cannot put the sandbox's %s back: %s",
                      shown(scope, absent->items[i]), strerror(-result));
    }
}

static int32_t sync_records(__attribute__((unused)) hutch *h, void *data)
{
    const struct records *records = data;
    for (size_t i = 0; i < records->count; i++)
        fsync(records->items[i].fd);
    fsync(records->folder);
    return 0;
}

static void emit_postponed(hutch *h, struct strings *events)
{
    for (size_t i = 0; i < events->count; i++)
        hutch_emit(h, "guard", events->items[i]);
    *events = (struct strings){0};
}

static int32_t start_sync(hutch *h, void *data)
{
    emit_postponed(h, &((struct guard *)h->data)->postponed);
    return hutch_work(h, sync_records, NULL, data);
}

static int32_t prepare(hutch *h)
{
    struct guard *guard = h->data;
    struct scope *scope = &guard->scope;
    scope_read_masks(scope);
    open_records(guard);

    struct held held = held_of(scope);
    struct held_rows rows;
    struct strings absent = {0};
    held_list(&held, &rows);
    for (size_t i = 0; !scope->strict && i < rows.count; i++)
        if (private_is_absent(scope, &rows.items[i]))
            strings_add(hutch_arena(h), &absent, rows.items[i].path);
    take_baseline(guard, &absent);
    prepare_private(guard, &rows, &absent);
    records_unlock(&guard->records);
    guard->first = guard->records;
    return hutch_after(h, SYNC_AFTER_MS, start_sync, &guard->first);
}

static int32_t appeared(hutch *h, const char *path)
{
    return live_appeared(&((struct guard *)h->data)->live, path);
}

static int32_t record_grant(hutch *h, void *data)
{
    struct guard *guard = data;
    struct grant *grant = &guard->grant;
    struct arena *arena = hutch_arena(h);
    struct scope *scope = &guard->scope;
    struct strings tops = {0};
    const char *top = arena_strdup(arena, grant->folder);
    strings_add(arena, &tops, top);
    strings_add(arena, &scope->roots, top);
    scope->coming = top;
    scope->wishes = &grant->wishes;
    open_records(guard);

    grant->finds = (struct finds){scope, arena, LAUNCHING};
    find_in_folders(&grant->finds, &tops);
    find_top(&grant->finds, top, PLACE_COVER);
    find_known(&grant->finds, &guard->known, NULL);
    covers_plan(scope, &grant->finds, &guard->covers);
    baseline_take(&grant->finds, &tops, &guard->records);
    records_save(scope, &guard->records);
    records_unlock(&guard->records);
    scope->coming = NULL;
    scope->wishes = NULL;
    return 0;
}

static int32_t cover_grant(hutch *h, void *data)
{
    struct guard *guard = data;
    struct grant *grant = &guard->grant;
    for (size_t i = 0; i < grant->wishes.count; i++)
        wish(&guard->scope, grant->wishes.all[i]);
    live_watch(&guard->live, &grant->finds);
    emit_postponed(h, &grant->events);
    grant->ready = true;
    return 0;
}

/* A folder's covers and its record must be there before the mount. */
static int32_t granted(hutch *h, const char *option, const char *value)
{
    struct guard *guard = h->data;
    if (!guard || !text_equal(option, "rw-map"))
        return 0;
    struct grant *grant = &guard->grant;
    if (grant->ready) {
        *grant = (struct grant){0};
    } else if (!grant->folder && path_is_folder(value)) {
        grant->folder = value;
        live_add_errand(&guard->live, record_grant, cover_grant);
    }
    return grant->folder ? -EINPROGRESS : 0;
}

/* The lock is given up for the search and the question. If a run has joined meanwhile, both are out
 * of date. */
static int32_t finish(hutch *h)
{
    struct guard *guard = h->data;
    const struct scope *scope = &guard->scope;
    struct records *records = &guard->records;
    emit_postponed(h, &guard->postponed);
    scope_read_masks(&guard->scope);
    live_finish(&guard->live);
    if (records->count == 0)
        return 0;
    struct changes changes;
    struct unseens unseen;
    records_lock(scope, records);
    records_refresh(scope, records);
    do {
        records_unlock(records);
        changes = examine(scope, records, &guard->known, AT_THE_END, &unseen);
        question_ask(scope, &changes);
        records_lock(scope, records);
    } while (records_refresh(scope, records));

    struct strings private = {0};
    carry_out(scope, &changes);
    uint64_t since = guard->killed ? guard->killed : scope->since;
    for (size_t i = 0; i < guard->covers.private_count; i++)
        private_finish(scope, &guard->covers.private[i], since, &private);
    report(scope, &changes, false, &unseen, &private);
    records_close(records);
    records_unlock(records);
    name_moved(guard);
    for (size_t i = 0; i < guard->covers.shadow_count; i++)
        shadow_carry_back(scope, &guard->covers.shadows[i]);
    known_save(scope, &guard->known);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned, .prepare = prepare, .appeared = appeared,
             .granted = granted, .finish = finish)
