/* Shows the project and other folders copy-on-write, and keeps the changes for `hutch review`. */
#include <mntent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "../common/tree.h"
#include "command.h"
#include "helpers/glob.h"
#include "settle.h"

struct review {
    struct store **stores;
    size_t count;
};

/* What a child process tells its parent. */
struct outcome {
    long changes; /* negative after a failure */
    char error[8192];
};

/* The kernel does not let an ordinary user see what such a mount covers. */
static const char *mount_below(hutch *h, const char *folder)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    const char *found = NULL;
    for (const struct mntent *mount; table && !found && (mount = getmntent(table));) {
        const char *rest = path_within(mount->mnt_dir, folder);
        if (rest && *rest)
            found = hutch_format(h, "%s", mount->mnt_dir);
    }
    if (table)
        endmntent(table);
    return found;
}

static int32_t add_folder(hutch *h, const char *option, const char *folder)
{
    struct review *review = h->data;
    const char *state = hutch_fact(h, "state"), *mount = mount_below(h, folder);
    for (size_t i = 0; i < review->count; i++)
        if (text_equal(folder, review->stores[i]->folder))
            return 0;
    if (!path_is_folder(folder))
        return hutch_fail(h, "--%s: %s is not a folder", option, folder);
    if (path_within(state, folder) || path_within(folder, state))
        return hutch_fail(h, "--%s: %s overlaps %s, where the changes go; choose a folder below it",
                          option, folder, state);
    if (mount)
        return hutch_fail(h,
                          "--%s: %s has a mount inside, %s; unmount it, or choose another folder",
                          option, folder, mount);
    struct store *store = store_for(hutch_arena(h), state, hutch_fact(h, "project"), folder);
    *ARENA_PUSH(hutch_arena(h), review->stores, review->count) = store;
    return hutch_overlay(h, folder, store->path);
}

static int32_t plan(hutch *h)
{
    h->data = arena_alloc(hutch_arena(h), sizeof(struct review));
    const char *project = hutch_fact(h, "project");
    /* A project file may ask for a review, which must not make a locked-down project writable. */
    bool whole =
        hutch_enabled(h, "review") && (!hutch_enabled(h, "lockdown") ||
                                       hutch_option_source(h, "review") == HUTCH_FROM_COMMAND_LINE);
    int32_t result = whole ? add_folder(h, "review", project) : 0;
    for (const char *const *path = hutch_option(h, "overlay-map"); result == 0 && *path; path++) {
        const char *folder = path_real(hutch_arena(h), hutch_path(h, *path));
        if (!whole || !path_within(folder, project))
            result = add_folder(h, "overlay-map", folder);
    }
    return result;
}

static void hold(struct store *store, const char *glob)
{
    if (!list_has(strings_list(&store->hold), glob))
        strings_add(store->arena, &store->hold, glob);
}

/* What any run of a review guarded stays held. */
static void add_holds(hutch *h, struct store *store)
{
    const char *project = glob_quote(store->arena, store->project);
    const char *home = glob_quote(store->arena, hutch_fact(h, "home"));
    for (const char *const *glob = hutch_option(h, "review-hold"); *glob; glob++)
        hold(store, path_expand(store->arena, *glob, home, project));
    for (uint32_t kind = HUTCH_SHADOW; kind <= HUTCH_DENY; kind++)
        for (const char *const *path = hutch_guarded(h, kind); *path; path++)
            if (path_within(*path, store->folder))
                hold(store, path_join(store->arena, glob_quote(store->arena, *path), "**"));
}

static int64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A time after that of every change so far, and not after that of any to come. Files are stamped
 * from the coarse clock, which lags by up to a tick. */
static int64_t dividing_time(void)
{
    int64_t now = clock_now(CLOCK_REALTIME);
    for (int waits = 0; waits < 100 && clock_now(CLOCK_REALTIME_COARSE) < now; waits++)
        usleep(500);
    return now;
}

static long begin_run(hutch *h, struct store *store)
{
    long changes = settle(store);
    add_holds(h, store);
    store->since = dividing_time();
    return changes < 0 || store_save(store) < 0 ? -1 : changes;
}

static long end_run(__attribute__((unused)) hutch *h, struct store *store)
{
    long changes = settle(store);
    return changes < 0 || (changes > 0 ? store_save(store) : store_remove(store)) < 0 ? -1
                                                                                      : changes;
}

/* Runs a step in a child, as the supervisor must stay out of the user namespace that it needs.
 * Returns the number of pending changes, or a negative value after reporting a failure. */
static long run_step(hutch *h, struct store *store, long (*step)(hutch *, struct store *))
{
    struct outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return hutch_fail(h, "review %s: %s", store->folder, strerror(errno));
    *shared = (struct outcome){-1, "the review could not be brought up to date; try again"};
    pid_t child = fork();
    if (child == 0) {
        tree_ignore_own_modes();
        if (store_load(store) == 0 && store_open(store) == 0)
            shared->changes = step(h, store);
        if (store->error)
            snprintf(shared->error, sizeof shared->error, "%s", store->error);
        _exit(0);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    long changes = shared->changes < 0 ? hutch_fail(h, "%s", shared->error) : shared->changes;
    munmap(shared, sizeof *shared);
    return changes;
}

static int32_t prepare(hutch *h)
{
    const struct review *review = h->data;
    for (size_t i = 0; i < review->count; i++) {
        struct store *store = review->stores[i];
        long changes = store_lock(store) < 0 ? hutch_fail(h, "%s", store->error)
                                             : run_step(h, store, begin_run);
        if (changes < 0) {
            close_fd(&store->lock);
            return -ECANCELED;
        }
        if (changes > 0)
            hutch_say(h, HUTCH_NOTE, "continuing the review of %s, with %ld change%s pending",
                      store->folder, changes, changes == 1 ? "" : "s");
    }
    return 0;
}

static int32_t finish(hutch *h)
{
    const struct review *review = h->data;
    int32_t result = 0;
    for (size_t i = 0; i < review->count; i++) {
        struct store *store = review->stores[i];
        long changes = store->lock < 0 ? 0 : run_step(h, store, end_run);
        if (changes < 0)
            result = -ECANCELED;
        if (changes > 0)
            hutch_say(h, HUTCH_NOTE,
                      "%ld change%s to %s pending; next: hutch review list, diff, apply or discard",
                      changes, changes == 1 ? "" : "s", store->folder);
    }
    return result;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .finish = finish, .command = review_command)
