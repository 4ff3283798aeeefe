#include "urgent.h"

#include <sys/inotify.h>

#include "carry.h"
#include "decide.h"
#include "report.h"
#include "repositories.h"

enum { MOVES_MAX = 500, FOLLOWED_MAX = 1024 };

struct followed {
    int watch;
    const char *top;
    bool any_name, due;
};

static void check(struct urgent *urgent, const struct finds *finds)
{
    struct scope brief = urgent->scope, *scope = &brief;
    brief.arena = finds->arena;
    struct changes changes = compare(finds, urgent->records, 0);
    decide(scope, &changes, WHILE_RUNNING);
    carry_out(scope, &changes);
    const char *last = NULL;
    for (struct change *at = changes.items; at && at < changes.items + changes.count; at++) {
        /* The check at the end tries again, and names it. */
        at->fate = at->fate == FATE_FAILED ? FATE_NONE : at->fate;
        urgent->moves += at->fate == FATE_WITHHELD;
        last = at->fate == FATE_WITHHELD ? at->path : last;
    }
    report(scope, &changes, true, NULL, NULL);
    if (last && urgent->moves >= MOVES_MAX)
        urgent->recurring = arena_strdup(hutch_arena(scope->h), last);
}

void urgent_check_place(struct urgent *urgent, const char *path, enum kind kind)
{
    auto_arena struct arena arena = {0};
    struct finds finds = {&urgent->scope, &arena, RUNNING};
    find_path(&finds, "/", path, kind, PLACE_WATCH);
    check(urgent, &finds);
}

/* Whatever cannot be followed is still checked at the end. */
static void follow(struct urgent *urgent, const char *top, const char *folder)
{
    struct arena *arena = hutch_arena(urgent->scope.h);
    uint32_t events = IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ONLYDIR | IN_DONT_FOLLOW;
    int watch = urgent->followed_count < FOLLOWED_MAX
                    ? inotify_add_watch(urgent->inotify, folder, events)
                    : -1;
    for (size_t i = 0; i < urgent->followed_count; i++)
        if (urgent->followed[i].watch == watch && text_equal(urgent->followed[i].top, top))
            return;
    if (watch >= 0)
        *ARENA_PUSH(arena, urgent->followed, urgent->followed_count) = (struct followed){
            watch, arena_strdup(arena, top), text_equal(path_name(folder), "hooks")};
}

static bool is_recorded_covered(const struct urgent *urgent, struct arena *arena,
                                const struct git_repository *git)
{
    const char *config = path_join(arena, git->common, "config");
    const struct record *record = record_for(urgent->records, config);
    const struct place *place = record ? map_get(&record->place_by_path, config) : NULL;
    return place && (place->flags & PLACE_COVERED);
}

static void follow_found(struct urgent *urgent, const struct finds *finds)
{
    for (size_t i = 0; i < finds->repository_count; i++) {
        const struct git_repository *git = &finds->repositories[i].git;
        if (is_recorded_covered(urgent, finds->arena, git))
            continue;
        if (urgent->inotify < 0)
            urgent->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
        follow(urgent, git->top, git->top);
        follow(urgent, git->top, git->folder);
        if (urgent->scope.strict)
            follow(urgent, git->top, path_join(finds->arena, git->folder, "hooks"));
    }
}

static struct finds find_from(struct urgent *urgent, struct arena *arena, const char *top)
{
    struct finds finds = {&urgent->scope, arena, RUNNING};
    find_repository_at(&finds, top, 0);
    find_known(&finds, urgent->known, NULL);
    return finds;
}

void urgent_check_top(struct urgent *urgent, const char *top)
{
    auto_arena struct arena arena = {0};
    struct finds finds = find_from(urgent, &arena, top);
    size_t before = urgent->followed_count;
    follow_found(urgent, &finds);
    /* What came before the watch did sends no event. */
    if (urgent->followed_count > before)
        finds = find_from(urgent, &arena, top);
    check(urgent, &finds);
}

static void mark(struct urgent *urgent, const struct inotify_event *event)
{
    bool matters =
        event->len > 0 && list_has(LIST(".git", "HEAD", "objects", "refs", "index", "config",
                                        "config.worktree", "commondir", "hooks"),
                                   event->name);
    for (size_t i = 0; i < urgent->followed_count; i++) {
        struct followed *item = &urgent->followed[i];
        if ((event->mask & IN_Q_OVERFLOW) ||
            (item->watch == event->wd && (matters || item->any_name)))
            item->due = true;
    }
}

void urgent_check_followed(struct urgent *urgent)
{
    _Alignas(struct inotify_event) char events[16384];
    ssize_t size = read(urgent->inotify, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        mark(urgent, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    for (size_t i = 0; !urgent->recurring && i < urgent->followed_count; i++) {
        if (!urgent->followed[i].due)
            continue;
        urgent->followed[i].due = false;
        urgent_check_top(urgent, urgent->followed[i].top);
    }
}
