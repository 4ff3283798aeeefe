#include "transfer.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "checkout.h"
#include "choose.h"
#include "common/tree.h"
#include "import.h"
#include "keep.h"
#include "layer.h"
#include "locks.h"
#include "observe.h"
#include "place.h"
#include "publish.h"

enum { QUIET_MILLISECONDS = 500, PROGRESS_MILLISECONDS = 100 };

struct job {
    const struct changes *changes;
    struct arena *arena;
    struct updates *updates; /* one for each repository */
    int64_t next_progress;   /* 0 if there is no terminal to show it on */
    bool progress_shown;
    sigset_t ending;
};

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void show_progress(struct job *job, const char *step, size_t done, size_t all)
{
    if (!job->next_progress || milliseconds() < job->next_progress)
        return;
    dprintf(STDERR_FILENO, "\rhutch: %s: %zu of %zu\033[K", step, done, all);
    job->next_progress = milliseconds() + PROGRESS_MILLISECONDS;
    job->progress_shown = true;
}

/* These wait while the indexes are locked. Until the host's files are touched, they end the work.
 */
static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, *number);
    }
    return signals;
}

static bool is_interrupted(const struct job *job)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigandset(&pending, &pending, &job->ending) == 0 &&
           !sigisemptyset(&pending);
}

static bool has_selection(const struct repository *repository)
{
    bool found = repository->named_in_files;
    for (size_t i = 0; i < repository->ref_count; i++)
        found |= repository->refs[i].selected && ref_changed(&repository->refs[i]);
    for (size_t i = 0; i < repository->checkout_count; i++)
        found |= repository->checkouts[i]->group.selected ||
                 (repository->checkouts[i]->removed &&
                  checkout_head(repository->checkouts[i])->selected);
    return found;
}

static void lock_index(struct checkout *checkout)
{
    int result = checkout->top ? locks_take_index(checkout) : 0;
    const char *lock = checkout_host_file(checkout, "index.lock");
    struct arena *arena = checkout->repository->store->arena;
    if (result == -EEXIST)
        checkout->group.obstacle =
            arena_printf(arena, "%s exists; let git finish, and apply again", lock);
    else if (result < 0)
        checkout->group.obstacle = arena_printf(arena, "make %s: %s", lock, strerror(-result));
}

static void prepare_repository(struct job *job, struct updates *updates,
                               struct repository *repository)
{
    for (size_t i = 0; i < repository->checkout_count; i++)
        if (repository->checkouts[i]->group.selected)
            lock_index(repository->checkouts[i]);
    *updates = (struct updates){repository, git_host_view(job->changes->tools, repository->common)};
    updates->host = judge_repository(&updates->git, repository);
    repository->obstacle = updates->host.error ? updates->host.error : repository->obstacle;
    update_check(updates);
    for (size_t i = 0; i < repository->checkout_count; i++)
        if (repository->checkouts[i]->group.selected)
            checkout_plan(&updates->git, job->changes, repository->checkouts[i]);
}

static void check_git_folders(const struct scan *scan)
{
    for (size_t i = 0; !scan->store->undoes && i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        if (entry->git_folder == entry && entry->group.selected && !entry->forced)
            entry->group.obstacle = import_check_folder(scan, entry);
    }
}

static void note_result(struct job *job, struct entry *entry, int result)
{
    if (result == -ENOTEMPTY)
        entry->obstacle = "the folder still holds files";
    else if (result == -ESTALE)
        entry->obstacle = choose_host_changed;
    else if (result == -EEXIST && entry->store->undoes)
        entry->obstacle = "a later run changed it; apply or discard that first";
    else if (result < 0)
        entry->obstacle =
            arena_printf(job->arena, "%s; mend that and apply again", strerror(-result));
}

static void make_drafts(struct job *job)
{
    const struct changes *changes = job->changes;
    for (size_t i = 0; i < changes->count && !is_interrupted(job); i++) {
        struct entry *entry = changes->entries[i];
        bool orphan = entry->parent && entry->parent->obstacle && !S_ISDIR(entry->parent->old);
        if (entry_chosen(entry) && orphan)
            entry->obstacle = "a folder above it cannot be applied";
        else if (entry_chosen(entry))
            note_result(job, entry, place_draft(entry));
        show_progress(job, "copying", i, changes->count);
    }
    choose_propagate(changes);
}

static bool plan_updates(struct job *job)
{
    const struct changes *changes = job->changes;
    bool any = false;
    for (size_t i = 0; i < changes->repository_count; i++) {
        if (job->updates[i].repository)
            update_plan(&job->updates[i]);
        any |= job->updates[i].count > 0;
    }
    for (size_t i = 0; i < changes->checkout_count; i++)
        any |= update_wants(changes->checkouts[i]) && changes->checkouts[i]->updates.count > 0;
    for (size_t i = 0; i < changes->count; i++)
        any |= entry_chosen(changes->entries[i]);
    return any;
}

static bool is_blocked(const struct changes *changes, size_t *before)
{
    size_t count = 0, earlier = *before;
    for (size_t i = 0; i < changes->checkout_count; i++)
        count += changes->checkouts[i]->group.obstacle != NULL;
    *before = count;
    return count != earlier;
}

static const char *keep_all(struct job *job, size_t *blocked)
{
    const struct changes *changes = job->changes;
    struct store *failed = keep_begin(changes);
    if (failed)
        return failed->error;
    for (struct scan **scan = changes->scans; scan < changes->scans + changes->scan_count; scan++)
        for (size_t i = 0; i < (*scan)->count; i++) {
            if (entry_chosen((*scan)->entries[i]))
                note_result(job, (*scan)->entries[i],
                            place_keep((*scan)->entries[i], (*scan)->keep));
            show_progress(job, "saving your versions", i, (*scan)->count);
        }
    choose_propagate(changes);
    if (is_blocked(changes, blocked))
        plan_updates(job);
    for (size_t i = 0; i < changes->repository_count; i++) {
        int result = job->updates[i].repository ? keep_updates(&job->updates[i]) : 0;
        if (result < 0)
            return arena_printf(job->arena, "write in %s: %s",
                                changes->repositories[i]->scan->keep->path, strerror(-result));
    }
    failed = keep_save(changes);
    return failed ? failed->error : NULL;
}

static const char *sync_hosts(struct job *job)
{
    for (size_t i = 0; i < job->changes->scan_count; i++) {
        const struct store *store = job->changes->scans[i]->store;
        show_progress(job, "waiting for the disk", i + 1, job->changes->scan_count);
        if (syncfs(store->host) < 0)
            return arena_printf(job->arena, "write %s to its disk: %s", store->folder,
                                strerror(errno));
    }
    return NULL;
}

static void remove_files(struct job *job, const struct scan *scan, bool swapped)
{
    for (size_t i = scan->count; i-- > 0;) {
        struct entry *entry = scan->entries[i];
        if (!entry_chosen(entry) || !place_needs_removal(entry) || (entry->swap != NULL) != swapped)
            continue;
        note_result(job, entry, place_remove(entry, scan->keep));
        entry->done = !entry->obstacle && !entry->new;
        show_progress(job, "removing", scan->count - i, scan->count);
    }
    choose_propagate(job->changes);
}

/* A renamed file has its new name before it loses the old. */
static void move_files(struct job *job, const struct scan *scan)
{
    remove_files(job, scan, true);
    for (size_t i = scan->count; i-- > 0;)
        if (!entry_chosen(scan->entries[i]))
            place_withdraw(scan->entries[i]);
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        const struct entry *parent = entry->parent;
        if (!entry_chosen(entry) || !entry->new || (parent && parent->draft && !parent->done))
            continue;
        note_result(job, entry, place_put(entry));
        entry->done = !entry->obstacle;
        show_progress(job, "moving into place", i, scan->count);
    }
    choose_propagate(job->changes);
    remove_files(job, scan, false);
}

/* What the host's disk has, as a file or in a commit, leaves the layer. */
static void drop_applied(const struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        if (entry->carried && !entry->obstacle && entry->checkout->done) {
            bool inherited = entry->parent && entry->parent->carried && entry->parent->done;
            entry->done = inherited || layer_drop(scan->store, entry->path) == 0;
        } else if (entry->done && entry->in_layer && !S_ISDIR(entry->new)) {
            auto_close int folder = tree_open_parent(scan->store->upper, entry->path);
            unlinkat(folder, path_name(entry->path), 0);
        }
    }
}

static const char *carry_out(struct job *job)
{
    const struct changes *changes = job->changes;
    size_t blocked = 0;
    is_blocked(changes, &blocked);
    bool any = plan_updates(job);
    const char *error = any ? keep_all(job, &blocked) : NULL;
    if (error || (any && (error = sync_hosts(job))))
        return error;
    for (size_t i = 0; any && i < changes->scan_count; i++)
        move_files(job, changes->scans[i]);
    if (is_blocked(changes, &blocked))
        plan_updates(job);
    for (size_t i = 0; i < changes->repository_count; i++)
        if (job->updates[i].repository)
            publish(&job->updates[i]);
    if ((error = sync_hosts(job)))
        return error;
    for (size_t i = 0; i < changes->scan_count; i++) {
        place_sweep(changes->scans[i]);
        drop_applied(changes->scans[i]);
    }
    const struct store *failed = any ? keep_end(changes) : NULL;
    return failed ? failed->error : NULL;
}

/* A commit is of no use without its LFS files. */
static void select_large_files(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (entry->large_file && !entry->selected)
            entry->selected = has_selection(entry->repository);
    }
}

void transfer_objects(const struct changes *changes)
{
    select_large_files(changes);
    choose_spread(changes);
    for (size_t i = 0; i < changes->repository_count; i++)
        if (has_selection(changes->repositories[i]))
            import_objects(changes->repositories[i]);
    for (size_t i = 0; i < changes->scan_count; i++)
        check_git_folders(changes->scans[i]);
}

const char *transfer(const struct changes *changes, size_t *replaced)
{
    struct job job = {changes, changes->tools->arena};
    job.updates = arena_alloc(job.arena, (changes->repository_count + 1) * sizeof *job.updates);
    job.next_progress = isatty(STDERR_FILENO) ? milliseconds() + QUIET_MILLISECONDS : 0;
    sigset_t before;
    job.ending = ending_signals();
    sigprocmask(SIG_BLOCK, &job.ending, &before);
    for (size_t i = 0; i < changes->repository_count; i++)
        if (has_selection(changes->repositories[i]))
            prepare_repository(&job, &job.updates[i], changes->repositories[i]);
    choose_obstacles(changes);
    choose_propagate(changes);
    make_drafts(&job);
    const char *error = is_interrupted(&job) ? "interrupted; apply again" : carry_out(&job);
    for (size_t i = 0; i < changes->checkout_count; i++)
        locks_release_index(changes->checkouts[i], NULL);
    for (size_t i = 0; error && i < changes->scan_count; i++)
        place_sweep(changes->scans[i]);
    for (size_t i = 0; i < changes->repository_count; i++)
        *replaced += job.updates[i].replaced;
    if (job.progress_shown)
        dprintf(STDERR_FILENO, "\r\033[K");
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}
