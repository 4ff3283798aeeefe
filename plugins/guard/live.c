#include "live.h"

#include "repositories.h"

enum { WORKTREE_TRIES = 12 };

void live_init(struct live *live, struct scope *scope, const struct records *records,
               struct known *known)
{
    *live = (struct live){scope, {records, known, .inotify = -1}};
    live->followed = (struct watch){FOLLOWED, .live = live};
    live->errand = (struct watch){ERRAND, .live = live};
    STAILQ_INIT(&live->due);
}

static void add_watch(struct live *live, const char *path, struct watch watch)
{
    const struct scope *scope = live->scope;
    struct arena *arena = hutch_arena(scope->h);
    if (map_get(&live->watches, path) ||
        (watch.role != PLACE && (!is_within(path, &scope->roots) || is_excepted(scope, path))))
        return;
    watch.name = path;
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

/* Inside, the git folder of a worktree that the host has just added looks abandoned, and git would
 * prune it. Git makes the folder first, and keeps it locked until the worktree is whole. */
static void find_hidden_worktrees(const struct scope *scope, struct turn *turn)
{
    struct arena *arena = &turn->arena;
    struct strings names = {0};
    folder_list(arena, turn->watch->path, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_join(arena, turn->watch->path, names.items[i]);
        if (is_excepted(scope, folder))
            continue;
        if (is_hidden_worktree(scope, folder))
            strings_add(arena, &turn->hidden, folder);
        else if (!path_exists(path_join(arena, folder, "commondir")))
            turn->unfinished = true;
    }
}

static bool has_changed(const struct scope *scope, const char *path)
{
    struct stat status;
    return files_status(scope, path, &status) && is_fresh(time_of(status.st_ctim), scope->since);
}

static void look(struct live *live)
{
    const struct watch *watch = live->turn.watch;
    struct scope *scope = &live->urgent.scope;
    *scope = *live->scope;
    scope->postponed = &live->turn.events;
    if (watch->role == PLACE)
        urgent_check_place(&live->urgent, watch->path, watch->kind);
    else if (watch->role == FOLLOWED)
        urgent_check_followed(&live->urgent);
    else if (!has_changed(scope, watch->name))
        return;
    else if (watch->role == WORKTREES)
        find_hidden_worktrees(scope, &live->turn);
    else
        urgent_check_top(&live->urgent, watch->path);
}

static int32_t job(hutch *h, void *data)
{
    struct live *live = data;
    if (live->turn.watch->role == ERRAND)
        return live->errand_job(h, h->data);
    look(live);
    return 0;
}

/* False if nothing is due. A change from here on makes the watch due again. */
static bool begin_turn(struct live *live)
{
    struct watch *watch = STAILQ_FIRST(&live->due);
    arena_free(&live->turn.arena);
    live->turn = (struct turn){watch};
    live->urgent.recurring = NULL;
    if (!watch)
        return false;
    STAILQ_REMOVE_HEAD(&live->due, next);
    watch->due = false;
    scope_read_masks(live->scope);
    return true;
}

static int32_t report_turn(const struct live *live)
{
    hutch *h = live->scope->h;
    for (size_t i = 0; i < live->turn.events.count; i++)
        hutch_emit(h, "guard", live->turn.events.items[i]);
    if (!live->urgent.recurring)
        return 0;
    return hutch_fail(h,
                      "guard: stopping, as %s keeps coming back; if you want it, give it to "
                      "--guard-except",
                      shown(live->scope, live->urgent.recurring));
}

static int32_t job_done(hutch *h, void *data);

static int32_t start_job(hutch *h, void *data)
{
    struct live *live = data;
    live->busy = begin_turn(live);
    return live->busy ? hutch_work(h, job, job_done, live) : 0;
}

/* By way of a timer, so that hutch's last look, after the command, starts no thread. */
static int32_t make_due(hutch *h, void *data)
{
    struct watch *watch = data;
    struct live *live = watch->live;
    if (!watch->due)
        STAILQ_INSERT_TAIL(&live->due, watch, next);
    watch->due = true;
    if (live->busy)
        return 0;
    live->busy = true;
    return hutch_after(h, 0, start_job, live);
}

/* It stays readable until the job has read it. */
static int32_t followed_changed(hutch *h, int32_t fd, void *data)
{
    hutch_watch_fd(h, fd, NULL, NULL);
    return make_due(h, data);
}

static int32_t job_done(hutch *h, void *data)
{
    struct live *live = data;
    const struct turn *turn = &live->turn;
    for (const char *const *folder = strings_list(&turn->hidden); *folder; folder++)
        if (!list_has(hutch_guarded(h, HUTCH_PIN), *folder))
            hutch_guard(h, *folder, HUTCH_PIN);
    if (turn->unfinished && turn->watch->tries < WORKTREE_TRIES)
        hutch_after(h, 1U << turn->watch->tries++, make_due, turn->watch);
    if (live->urgent.inotify >= 0)
        hutch_watch_fd(h, live->urgent.inotify, followed_changed, &live->followed);
    int32_t result =
        turn->watch->role == ERRAND ? live->errand_done(h, h->data) : report_turn(live);
    return result < 0 ? result : start_job(h, live);
}

int32_t live_appeared(struct live *live, const char *path)
{
    struct watch *watch = map_get(&live->watches, path);
    if (!watch)
        return 0;
    watch->tries = 0;
    return make_due(live->scope->h, watch);
}

void live_add_errand(struct live *live, hutch_task task, hutch_task done)
{
    live->errand_job = task;
    live->errand_done = done;
    make_due(live->scope->h, &live->errand);
}

void live_finish(struct live *live)
{
    while (begin_turn(live)) {
        if (live->turn.watch->role != ERRAND)
            look(live);
        report_turn(live);
    }
}
