#include "live.h"

#include <sys/inotify.h>

#include "carry.h"
#include "decide.h"
#include "report.h"
#include "repositories.h"

enum { MOVES_MAX = 500, FOLLOWED_MAX = 1024, WORKTREE_TRIES = 12 };

enum role { PLACE, TOP, INDEX, WORKTREES };

struct watch {
    enum role role;
    const char *path; /* the place, the work tree, or the list of worktrees */
    enum kind kind;
    struct live *live;
    unsigned tries;
};

struct followed {
    int watch;
    const char *top;
    bool any_name, due;
};

static void add_watch(struct live *live, const char *path, struct watch watch)
{
    const struct scope *scope = live->scope;
    struct arena *arena = hutch_arena(scope->h);
    if (map_get(&live->watches, path) ||
        (watch.role != PLACE && (!is_within(path, &scope->roots) || is_excepted(scope, path))))
        return;
    watch.live = live;
    map_put(arena, &live->watches, path, arena_copy(arena, &watch, sizeof watch));
    if (watch.role != PLACE)
        hutch_guard(scope->h, path, HUTCH_WATCH);
}

static void watch_repository(struct live *live, struct arena *arena,
                             const struct git_repository *git)
{
    const char *pointer = path_join(arena, git->top, ".git");
    const char *list = path_join(arena, git->folder, "worktrees");
    if (text_equal(git->folder, git->common))
        add_watch(live, list, (struct watch){WORKTREES, list});
    if (text_equal(git->top, git->folder))
        return;
    add_watch(live, path_join(arena, git->folder, "index"), (struct watch){INDEX, git->top});
    /* A cover would keep git from moving or removing a submodule or a worktree. */
    if (!text_equal(pointer, git->folder))
        add_watch(live, pointer, (struct watch){TOP, git->top});
}

void live_watch(struct live *live, const struct finds *finds)
{
    for (struct place *const *at = finds->places; at && *at; at++)
        if ((*at)->flags & PLACE_WATCH)
            add_watch(live, (*at)->path, (struct watch){PLACE, (*at)->path, (*at)->kind});
    for (size_t i = 0; i < finds->repository_count; i++)
        if (finds->repositories[i].flags & PLACE_COVER)
            watch_repository(live, finds->arena, &finds->repositories[i].git);
}

void live_plan(struct live *live, const struct finds *finds)
{
    const char *project = live->scope->project, *own = path_join(finds->arena, project, ".git");
    live_watch(live, finds);
    if (!map_get(&finds->git_folders, own))
        add_watch(live, own, (struct watch){TOP, project});
    /* Git takes the folder itself for a repository once `.git` is spoilt. */
    add_watch(live, path_join(finds->arena, project, "HEAD"), (struct watch){TOP, project});
}

static int32_t check(struct live *live, const struct finds *finds)
{
    struct scope brief = *live->scope, *scope = &brief;
    brief.arena = finds->arena;
    struct changes changes = compare(finds, live->records, 0);
    decide(scope, &changes, WHILE_RUNNING);
    carry_out(scope, &changes);
    const char *last = NULL;
    for (struct change *at = changes.items; at && at < changes.items + changes.count; at++) {
        /* The check at the end tries again, and names it. */
        at->fate = at->fate == FATE_FAILED ? FATE_NONE : at->fate;
        live->moves += at->fate == FATE_WITHHELD;
        last = at->fate == FATE_WITHHELD ? at->path : last;
    }
    report(scope, &changes, true, NULL, NULL);
    if (!last || live->moves < MOVES_MAX)
        return 0;
    return hutch_fail(scope->h,
                      "guard: stopping, as %s keeps coming back; if you want it, give it to "
                      "--guard-except",
                      shown(scope, last));
}

/* Whatever cannot be followed is still checked at the end. */
static void follow(struct live *live, const char *top, const char *folder)
{
    struct arena *arena = hutch_arena(live->scope->h);
    uint32_t events = IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ONLYDIR | IN_DONT_FOLLOW;
    int watch =
        live->followed_count < FOLLOWED_MAX ? inotify_add_watch(live->inotify, folder, events) : -1;
    for (size_t i = 0; i < live->followed_count; i++)
        if (live->followed[i].watch == watch && text_equal(live->followed[i].top, top))
            return;
    if (watch >= 0)
        *ARENA_PUSH(arena, live->followed, live->followed_count) = (struct followed){
            watch, arena_strdup(arena, top), text_equal(path_name(folder), "hooks")};
}

static bool is_recorded_covered(const struct live *live, struct arena *arena,
                                const struct git_repository *git)
{
    const char *config = path_join(arena, git->common, "config");
    const struct record *record = record_for(live->records, config);
    const struct place *place = record ? map_get(&record->place_by_path, config) : NULL;
    return place && (place->flags & PLACE_COVERED);
}

static void follow_found(struct live *live, const struct finds *finds)
{
    for (size_t i = 0; i < finds->repository_count; i++) {
        const struct git_repository *git = &finds->repositories[i].git;
        if (is_recorded_covered(live, finds->arena, git))
            continue;
        if (live->inotify < 0)
            live->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
        follow(live, git->top, git->top);
        follow(live, git->top, git->folder);
        if (live->scope->strict)
            follow(live, git->top, path_join(finds->arena, git->folder, "hooks"));
    }
}

static struct finds find_from(struct live *live, struct arena *arena, const char *top)
{
    struct finds finds = {live->scope, arena, RUNNING};
    find_repository_at(&finds, top, 0);
    find_known(&finds, live->known, NULL);
    return finds;
}

static int32_t check_top(struct live *live, const char *top)
{
    auto_arena struct arena arena = {0};
    struct finds finds = find_from(live, &arena, top);
    size_t before = live->followed_count;
    follow_found(live, &finds);
    /* What came before the watch did sends no event. */
    if (live->followed_count > before)
        finds = find_from(live, &arena, top);
    return check(live, &finds);
}

static void mark(struct live *live, const struct inotify_event *event)
{
    bool matters =
        event->len > 0 && list_has(LIST(".git", "HEAD", "objects", "refs", "index", "config",
                                        "config.worktree", "commondir", "hooks"),
                                   event->name);
    for (size_t i = 0; i < live->followed_count; i++) {
        struct followed *item = &live->followed[i];
        if ((event->mask & IN_Q_OVERFLOW) ||
            (item->watch == event->wd && (matters || item->any_name)))
            item->due = true;
    }
}

static int32_t followed_changed(__attribute__((unused)) hutch *h, int32_t fd, void *data)
{
    struct live *live = data;
    _Alignas(struct inotify_event) char events[16384];
    ssize_t size = read(fd, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        mark(live, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    int32_t result = 0;
    for (size_t i = 0; result == 0 && i < live->followed_count; i++) {
        if (!live->followed[i].due)
            continue;
        live->followed[i].due = false;
        result = check_top(live, live->followed[i].top);
    }
    return result;
}

/* Inside, the git folder of a worktree that the host has just added looks abandoned, and git would
 * prune it. Git makes the folder first, and keeps it locked until the worktree is whole. */
static int32_t pin_worktrees(hutch *h, void *data)
{
    struct watch *watch = data;
    struct live *live = watch->live;
    auto_arena struct arena scratch = {0};
    struct strings names = {0};
    bool waiting = false;
    folder_list(&scratch, watch->path, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_join(&scratch, watch->path, names.items[i]);
        if (is_excepted(live->scope, folder) || list_has(hutch_guarded(h, HUTCH_PIN), folder))
            continue;
        if (!is_hidden_worktree(live->scope, folder))
            waiting = waiting || !path_exists(path_join(&scratch, folder, "commondir"));
        else
            hutch_guard(h, folder, HUTCH_PIN);
    }
    if (waiting && watch->tries < WORKTREE_TRIES)
        hutch_after(h, 1U << watch->tries++, pin_worktrees, watch);
    return 0;
}

static bool has_changed(const struct live *live, const char *path)
{
    struct stat status;
    return files_status(live->scope, path, &status) &&
           is_fresh(time_of(status.st_ctim), live->scope->since);
}

int32_t live_appeared(struct live *live, const char *path)
{
    struct watch *watch = map_get(&live->watches, path);
    if (!watch || (watch->role != PLACE && !has_changed(live, path)))
        return 0;
    if (watch->role == WORKTREES) {
        watch->tries = 0;
        return pin_worktrees(live->scope->h, watch);
    }
    if (watch->role == PLACE) {
        auto_arena struct arena arena = {0};
        struct finds finds = {live->scope, &arena, RUNNING};
        find_path(&finds, "/", path, watch->kind, PLACE_WATCH);
        return check(live, &finds);
    }
    bool following = live->inotify >= 0;
    int32_t result = check_top(live, watch->path);
    if (!following && live->inotify >= 0)
        hutch_watch_fd(live->scope->h, live->inotify, followed_changed, live);
    return result;
}
