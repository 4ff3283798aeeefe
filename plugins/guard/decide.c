#include "decide.h"

#include "keys.h"
#include "private.h"

/* Saving a file takes several waits for the disk. */
enum { MOVES_MAX = 500 };

#define BY_COMMIT "changed to what HEAD has, and the host will run that"
#define BY_MERGE "changed in a merge that is not finished, and the host will run that"
#define BY_OTHERS "changed while the guard's cover was off, and the host will run that"
#define UNCERTAIN "may have come from a sandbox, and the host will run that"

struct decision {
    const struct scope *scope;
    enum occasion occasion;
    struct held held;
    struct held_rows rows;
    struct changes more; /* a file of settings may have two fates */
};

static void name(struct change *change, const char *reason)
{
    change->fate = FATE_NAMED;
    change->reason = reason;
}

static void name_unsaved(const struct decision *decision, struct change *change, int error)
{
    const char *why = error == -EINVAL ? "not a regular file" : strerror(-error);
    name(change, arena_printf(decision->scope->arena,
                              "changed, but cannot be checked (%s); see to "
                              "that before the host runs it",
                              error == -E2BIG ? "too many files" : why));
}

static void withhold(const struct decision *decision, struct change *change)
{
    if (change->now.error && change->now.error != -EFBIG)
        name_unsaved(decision, change, change->now.error);
    else if (change->doubtful)
        name(change, UNCERTAIN);
    else if (change->before.mode && !change->before.bytes)
        name(change, "changed, and the guard has no copy to put back; the host will run that");
    else
        change->fate = FATE_WITHHELD;
}

/* A row that the user applied during the run. */
static bool was_accepted(const struct decision *decision, const struct change *change)
{
    const struct version *now = &change->now;
    for (size_t i = 0; i < decision->rows.count; i++) {
        const struct held_row *row = &decision->rows.items[i];
        if (row->kind == HELD_PRIVATE && row->verdict == HELD_ACCEPTED &&
            text_equal(row->path, change->path) && private_equals(decision->scope, change->path))
            return true;
    }
    return now->bytes && held_accepted(&decision->held, change->path, now->bytes, now->size);
}

/* Whether this value of a key is taken away, and not only named. */
static bool is_grave(const struct decision *decision, const struct change *change,
                     const struct git_setting *setting)
{
    if (decision->occasion == WHILE_RUNNING && !decision->scope->strict)
        return runs_program(setting) && !text_equal(setting->key, HOOKS_KEY);
    return !change->covered || change->record->nested || runs_program(setting);
}

static void sort_keys(struct decision *decision, struct change *change, const struct merge *merge)
{
    struct arena *arena = decision->scope->arena;
    struct table now = keys_table(arena, merge->changed);
    struct table accepted = keys_of_row(arena, &decision->rows, change->path, HELD_ACCEPTED);
    struct change mild = *change;
    for (const char *const *key = strings_list(&merge->dropped); *key; key++) {
        struct table values = table_find(now, *key);
        bool grave = values.count == 0 && !change->covered && decision->occasion != WHILE_RUNNING;
        for (size_t i = 0; i < values.count; i++)
            grave = grave || is_grave(decision, change, values.sorted[i]);
        if (values.count == 0 || !table_equal(values, table_find(accepted, *key)))
            strings_add(arena, grave ? &change->keys : &mild.keys, *key);
    }
    if (change->keys.count > 0)
        withhold(decision, change);
    name(&mild, "changed while the guard's cover was off");
    if (mild.keys.count > 0 && decision->occasion != WHILE_RUNNING)
        *ARENA_PUSH(arena, decision->more.items, decision->more.count) = mild;
}

static void decide_settings(struct decision *decision, struct change *change)
{
    struct arena *arena = decision->scope->arena;
    const struct version *now = &change->now;
    const char *base =
        S_ISREG(change->before.mode) && change->before.bytes ? change->before.bytes : "";
    /* Of an old repository that no run has met yet, the user's own settings are not known. */
    change->doubtful = change->doubtful || (!change->recorded && (change->flags & PLACE_OLD));
    struct merge merge = {base, now->bytes, base};
    bool text = S_ISREG(now->mode) && now->bytes && strlen(now->bytes) == now->size;
    if (text)
        merge.work_tree = keys_work_tree(decision->scope, change->path, now->bytes);
    if (text && merge_run(arena, &merge) == 0)
        sort_keys(decision, change, &merge);
    else
        withhold(decision, change);
}

/* Only a linked worktree has this file, and it names the repository that lists the worktree. */
static bool is_usual_pointer(const struct change *change)
{
    auto_arena struct arena scratch = {0};
    const char *list = path_parent(&scratch, path_parent(&scratch, change->path));
    return text_ends(change->path, "/commondir") && text_ends(list, "/worktrees") &&
           S_ISREG(change->now.mode) && change->now.bytes &&
           list_has(LIST("", "../..", "../..\n"), change->now.bytes);
}

/* Whether the file went by itself, or with a folder like `.claude`, and not with a package. */
static bool went_alone(const char *path)
{
    auto_arena struct arena scratch = {0};
    const char *gone = path;
    while (!path_exists(path_parent(&scratch, gone)))
        gone = path_parent(&scratch, gone);
    return gone == path || path_name(gone)[0] == '.';
}

static bool went_with_work_tree(const struct change *change)
{
    for (size_t i = 0; i < change->record->repository_count; i++) {
        const char *top = change->record->repositories[i].git.top;
        if (path_within(change->path, top) && !path_exists(top))
            return true;
    }
    return false;
}

static void decide_removal(const struct decision *decision, struct change *change)
{
    bool tracked =
        change->git.in_head && change->git.in_index && !change->git.sparse && !change->git.merging;
    bool forced = change->covered && change->record->nested &&
                  (change->kind == KIND_PRIVATE || strstr(change->path, "/.git/hooks/"));
    if ((tracked || forced) && went_alone(change->path))
        withhold(decision, change);
    else if (change->kind < KIND_POINTER && !strstr(change->path, "/.git/") &&
             !went_with_work_tree(change))
        name(change, "went away");
}

static bool is_stub(const struct change *change)
{
    return S_ISREG(change->now.mode) && change->now.size == 0 && !change->before.mode &&
           change->kind != KIND_POINTER;
}

/* As in a backup or an export. */
static bool is_copy(const struct change *change)
{
    const struct record *record = change->record;
    if (change->kind != KIND_CHECKED || change->before.mode || !S_ISREG(change->now.mode) ||
        !change->now.bytes)
        return false;
    for (size_t i = 0; i < record->entry_count; i++) {
        const struct entry *entry = record->entries[i];
        if (S_ISREG(entry->version.mode) && entry->version.bytes &&
            entry->version.size == change->now.size &&
            text_ends(change->path, entry->path + strlen(record->root)) &&
            memcmp(entry->version.bytes, change->now.bytes, change->now.size) == 0)
            return true;
    }
    return false;
}

static void decide_run(struct decision *decision, struct change *change)
{
    bool walled = change->covered && !change->record->nested;
    if ((walled && !change->bare) || is_stub(change) || is_usual_pointer(change) ||
        was_accepted(decision, change))
        return;
    if (!change->now.mode && !change->now.error)
        decide_removal(decision, change);
    else if (change->git.is_head)
        name(change, change->doubtful ? UNCERTAIN : BY_COMMIT);
    else if (change->kind == KIND_CONFIG)
        decide_settings(decision, change);
    else if (change->git.merging && !decision->scope->strict)
        name(change, BY_MERGE);
    else if (is_copy(change) && !decision->scope->strict)
        name(change, "came as a copy of the project's own, and the host will run that");
    else if (walled && !text_ends(change->path, "/commondir"))
        name(change, BY_OTHERS);
    else
        withhold(decision, change);
    /* Git tracks no private file, and the host's own has a version to return to. */
    if (change->fate == FATE_WITHHELD && change->kind == KIND_PRIVATE && !change->before.mode &&
        !change->covered && !change->git.in_index)
        change->fate = FATE_PRIVATE;
}

static bool is_urgent(const struct change *change)
{
    return change->now.mode && !change->covered &&
           (change->kind >= KIND_POINTER ||
            (change->kind == KIND_CHECKED && (change->flags & PLACE_WATCH)));
}

/* Only the last run to end moves a file, but git reads its own at any moment. */
static void hold_back(const struct decision *decision, struct change *change, size_t moves)
{
    if (decision->occasion == AFTER_A_KILL)
        name(change, "changed during or after a run that was killed, and the host will run that");
    else if (decision->occasion == AFTER_A_MOVE)
        name(change, "changed, and moved with a folder above it; the host will run that");
    else if (moves > MOVES_MAX)
        name(change, "changed, but are too many to withhold; the host will run them");
    else if (decision->occasion == WHILE_RUNNING || change->record->last ||
             change->kind >= KIND_POINTER)
        return;
    else if (change->fate == FATE_PRIVATE && private_equals(decision->scope, change->path))
        change->fate = FATE_NONE;
    else
        name(change, "changed, and the host will run that until the last run here has ended");
}

static void decide_one(struct decision *decision, struct change *change)
{
    if (decision->occasion == WHILE_RUNNING && !is_urgent(change))
        return;
    if (change->kind >= KIND_CHECKED)
        decide_run(decision, change);
    else if (!change->git.was_head && !is_stub(change) && decision->occasion == AT_THE_END)
        change->fate = FATE_LISTED;
    if (decision->occasion == WHILE_RUNNING && change->fate == FATE_NAMED)
        change->fate = FATE_NONE;
}

void decide(const struct scope *scope, struct changes *changes, enum occasion occasion)
{
    struct decision decision = {scope, occasion};
    if (changes->count == 0)
        return;
    decision.held = held_of(scope);
    held_list(&decision.held, &decision.rows);
    size_t moves = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        decide_one(&decision, change);
        if (change->fate == FATE_WITHHELD || change->fate == FATE_PRIVATE)
            hold_back(&decision, change, ++moves);
    }
    struct changes all = {0};
    for (size_t i = 0; i < changes->count + decision.more.count; i++)
        *ARENA_PUSH(scope->arena, all.items, all.count) =
            i < changes->count ? changes->items[i] : decision.more.items[i - changes->count];
    *changes = all;
}
