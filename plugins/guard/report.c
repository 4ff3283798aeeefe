#include "report.h"

#include "keys.h"

enum { NAMES_A_LINE = 12, EVENTS_MAX = 1000 };

struct line {
    uint32_t level;
    const char *before, *after; /* the words around the names */
    struct strings names;
};

struct report {
    const struct scope *scope;
    struct arena arena;
    struct line *lines;
    size_t count, events;
    struct map named;
};

static void add(struct report *report, struct line wanted, const char *name)
{
    size_t i = 0;
    while (i < report->count && !(text_equal(report->lines[i].before, wanted.before) &&
                                  text_equal(report->lines[i].after, wanted.after)))
        i++;
    if (i == report->count)
        *ARENA_PUSH(&report->arena, report->lines, report->count) = wanted;
    strings_add(&report->arena, &report->lines[i].names, name);
}

/* Emits a change's events, and returns its name for a message. */
static const char *announce(struct report *report, const struct change *change, const char *action)
{
    const struct scope *scope = report->scope;
    if (change->keys.count > 0)
        return arena_printf(&report->arena, "%s in %s",
                            keys_announce(scope, change->path, action, &change->keys),
                            shown(scope, change->path));
    if (report->events++ < EVENTS_MAX || change->kind >= KIND_CHECKED)
        emit(scope, change->path, action, NULL);
    return shown(scope, change->path);
}

static void add_private(struct report *report, const char *name)
{
    add(report,
        (struct line){HUTCH_NOTE, "only this project's sandboxes have the new ",
                      "; see `hutch review list`"},
        name);
}

static void add_withheld(struct report *report, const struct change *change, bool at_once)
{
    const char *action = !at_once ? "withheld" : change->keys.count > 0 ? "dropped" : "moved";
    add(report,
        (struct line){HUTCH_WARNING, "withheld ",
                      ", which the host would run; decide with `hutch review list`"},
        announce(report, change, action));
    if (change->covered && change->before.mode && change->keys.count == 0)
        emit(report->scope, change->path, "restored", NULL);
}

static void add_change(struct report *report, const struct change *change, bool at_once)
{
    struct line listed = {HUTCH_NOTE, "read these changed files before a tool runs them: ", ""};
    if (change->kind == KIND_WARNED)
        listed =
            (struct line){HUTCH_WARNING, "read these changed files before a hook runs them: ", ""};
    if (change->fate == FATE_LISTED) {
        add(report, listed, announce(report, change, "changed"));
    } else if (change->fate == FATE_NAMED || change->fate == FATE_FAILED) {
        add(report,
            (struct line){HUTCH_WARNING, "", arena_printf(&report->arena, " %s", change->reason)},
            announce(report, change, change->fate == FATE_FAILED ? "failed" : "changed"));
        map_add(&report->arena, &report->named, change->path);
    } else if (change->fate == FATE_WITHHELD) {
        add_withheld(report, change, at_once);
    } else if (change->fate == FATE_KEPT) {
        announce(report, change, "accepted");
        map_add(&report->arena, &report->named, change->path);
    } else if (change->fate == FATE_PRIVATE) {
        add_private(report, announce(report, change, "moved"));
    }
}

static void add_unseen(struct report *report, const struct unseen *unseen)
{
    const struct scope *scope = report->scope;
    if (!unseen->path) {
        add(report, (struct line){HUTCH_WARNING, "git could not show the new commits in ", ""},
            shown(scope, unseen->where));
    } else if (map_add(&report->arena, &report->named, unseen->path)) {
        emit(scope, unseen->path, "changed", NULL);
        add(report, (struct line){HUTCH_WARNING, "the host would run these after a checkout: ", ""},
            arena_printf(&report->arena, "%s (in %s)", shown(scope, unseen->path), unseen->where));
    }
}

/* A warning names every file, on as many lines as that takes. */
static void say(const struct scope *scope, const struct line *line)
{
    const struct strings *names = &line->names;
    for (size_t first = 0; first < names->count; first += NAMES_A_LINE) {
        auto_buffer struct buffer list = {0};
        for (size_t i = first; i < names->count && i < first + NAMES_A_LINE; i++)
            buffer_printf(&list, i > first ? ", %s" : "%s", names->items[i]);
        bool cut = line->level != HUTCH_WARNING && names->count > NAMES_A_LINE;
        if (cut)
            buffer_printf(&list, " and %zu more", names->count - NAMES_A_LINE);
        hutch_say(scope->h, line->level, "guard: %s%s%s", line->before, list.bytes, line->after);
        if (cut)
            return;
    }
}

void report(const struct scope *scope, const struct changes *changes, bool at_once,
            const struct unseens *unseen, const struct strings *private)
{
    struct report all = {scope};
    for (size_t i = 0; i < changes->count; i++)
        add_change(&all, &changes->items[i], at_once);
    for (size_t i = 0; unseen && i < unseen->count; i++)
        add_unseen(&all, &unseen->items[i]);
    for (size_t i = 0; private && i < private->count; i++)
        add_private(&all, shown(scope, private->items[i]));
    for (uint32_t level = HUTCH_NOTE; level <= HUTCH_WARNING; level++)
        for (size_t i = 0; i < all.count; i++)
            if (all.lines[i].level == level)
                say(scope, &all.lines[i]);
    arena_free(&all.arena);
}
