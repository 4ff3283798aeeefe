/* Shows the project and other folders copy-on-write, and keeps the changes for `hutch review`. */
#include <mntent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "command.h"
#include "common/tree.h"
#include "helpers/glob.h"
#include "locks.h"
#include "origin.h"
#include "owners.h"
#include "place.h"
#include "settle.h"
#include "start.h"
#include "summary.h"

#define BIN_INSIDE "/run/hutch-review/bin"

struct review {
    struct tools tools;
    struct store **stores;
    size_t count;
};

/* What a child process tells its parent. */
struct outcome {
    long changes; /* negative after a failure */
    char error[8192], warning[8192], summary[8192];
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
    struct store *store = store_for(&review->tools, state, hutch_fact(h, "project"), folder);
    *ARENA_PUSH(hutch_arena(h), review->stores, review->count) = store;
    tools_distrust(&review->tools, store->project);
    tools_distrust(&review->tools, folder);
    return hutch_overlay(h, folder, store->path);
}

static bool is_never_mapped(hutch *h, const char *folder)
{
    for (const char *const *never = hutch_facts(h, "never-map"); *never; never++)
        if (path_within(folder, *never) || path_within(*never, folder))
            return hutch_overruled(h, NULL, *never) != 0;
    return false;
}

/* A copy, since a project may ask for a review, and must get no more of the host by that. */
static int32_t add_git_script(hutch *h)
{
    const char *path = hutch_format(h, "%s/git", hutch_fact(h, "data"));
    const char *text = hutch_read(h, path);
    if (!text)
        return hutch_fail(h, "%s: %s", path, strerror(errno));
    /* The repository may begin above the overlay. */
    hutch_setenv(h, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1", 0);
    hutch_setenv(h, "PATH", BIN_INSIDE, HUTCH_PREPEND);
    return hutch_text_file(h, BIN_INSIDE "/git", text, HUTCH_EXECUTABLE);
}

static int32_t plan(hutch *h)
{
    struct review *review = h->data = arena_alloc(hutch_arena(h), sizeof *review);
    review->tools = (struct tools){h, hutch_arena(h)};
    const char *project = hutch_fact(h, "project");
    /* A project file may ask for a review, which must not make a locked-down project writable. */
    bool whole =
        hutch_enabled(h, "review") && (!hutch_enabled(h, "lockdown") ||
                                       hutch_option_source(h, "review") == HUTCH_FROM_COMMAND_LINE);
    int32_t result = whole ? add_folder(h, "review", project) : 0;
    for (const char *const *path = hutch_option(h, "overlay-map"); result == 0 && *path; path++) {
        const char *folder = path_real(hutch_arena(h), hutch_path(h, *path));
        hutch_on_behalf(h, "overlay-map", *path);
        if (!is_never_mapped(h, folder) && (!whole || !path_within(folder, project)))
            result = add_folder(h, "overlay-map", folder);
    }
    return result == 0 && review->count > 0 && hutch_which(h, "git") ? add_git_script(h) : result;
}

/* The guard's lists hold at any depth, as its own check does. */
static void add_guard_holds(hutch *h, struct store *store)
{
    struct arena *arena = store->arena;
    const char *anywhere = path_join(arena, glob_quote(arena, store->folder), "**");
    store_add_hold(store, path_join(arena, anywhere, ".git"));
    for (const char *const *topic = LIST("guard-checked", "guard-local", "guard-strict"); *topic;
         topic++)
        for (const char *const *glob = hutch_facts(h, *topic); glob && *glob; glob++)
            store_add_hold(store,
                           path_clean(arena, arena_printf(arena, "%s/%s/**", anywhere, *glob)));
    for (const char *const *glob = hutch_facts(h, "guard-held"); glob && *glob; glob++)
        store_add_hold(store, *glob);
    for (const char *const *path = hutch_facts(h, "guard-host"); path && *path; path++)
        if (path_within(*path, store->folder))
            store_add_hold(store, path_join(arena, glob_quote(arena, *path), "**"));
}

/* What any run of a review guarded stays held. */
static void add_holds(hutch *h, struct store *store)
{
    const char *project = glob_quote(store->arena, store->project);
    const char *home = glob_quote(store->arena, hutch_fact(h, "home"));
    struct strings except = {0};
    for (const char *const *glob = hutch_option(h, "guard-except"); glob && *glob; glob++) {
        const char *below =
            path_join(store->arena, path_expand(store->arena, *glob, home, project), "**");
        if (store->hold.count == 0 || list_has(strings_list(&store->except), below))
            strings_add(store->arena, &except, below);
    }
    store->except = except;
    if (hutch_enabled(h, "guard"))
        add_guard_holds(h, store);
    for (const char *const *glob = hutch_option(h, "review-hold"); *glob; glob++)
        store_add_hold(store, path_expand(store->arena, *glob, home, project));
    for (uint32_t kind = HUTCH_SHADOW; kind <= HUTCH_DENY; kind++)
        for (const char *const *path = hutch_guarded(h, kind); *path; path++)
            if (path_within(*path, store->folder))
                store_add_hold(store,
                               path_join(store->arena, glob_quote(store->arena, *path), "**"));
}

/* A linked worktree's HEAD and index are in the store of its repository. */
static bool has_moved_elsewhere(const struct review *review, const struct store *store)
{
    for (size_t i = 0; i < review->count; i++) {
        struct store *other = review->stores[i];
        if (other == store || store_load(other) < 0)
            continue;
        for (size_t j = 0; j < other->repository_count; j++)
            for (size_t k = 0; k < other->repositories[j]->checkout_count; k++) {
                const struct checkout *checkout = other->repositories[j]->checkouts[k];
                if (text_equal(checkout->top, store->folder) && checkout_changed(checkout))
                    return true;
            }
    }
    return false;
}

static long begin_run(hutch *h, struct store *store,
                      __attribute__((unused)) struct outcome *outcome)
{
    struct scan scan;
    bool continued = store->upper >= 0;
    long changes = settle(store, &scan);
    if (changes > 0 && !has_moved_elsewhere(h->data, store) && origin_catch_up(&scan))
        changes = settle(store, &scan);
    if (changes < 0 || (continued && settle_save(&scan) < 0) || store_make_layer(store) < 0)
        return -ECANCELED;
    locks_clear(store);
    place_sweep(&scan);
    add_holds(h, store);
    store->whole_count = 0;
    store->since = store_dividing_time();
    return start_repositories(&scan) < 0 || store_save(store) < 0 ? -ECANCELED : changes;
}

/* The layer has the work, so a record that cannot be written only waits for the next command. */
static long end_run(__attribute__((unused)) hutch *h, struct store *store, struct outcome *outcome)
{
    struct scan scan;
    auto_buffer struct buffer summary = {0};
    long changes = settle(store, &scan);
    if (changes <= 0)
        return changes < 0 ? changes : store_remove(store);
    if (settle_save(&scan) < 0)
        snprintf(outcome->warning, sizeof outcome->warning, "%s; make room before you apply",
                 store->error);
    else if (isatty(STDERR_FILENO))
        summary_add(&summary, store);
    snprintf(outcome->summary, sizeof outcome->summary, "%s", buffer_text(&summary));
    return changes;
}

static void report(hutch *h, const struct outcome *outcome)
{
    struct strings lines = text_split(hutch_arena(h), outcome->summary, "\n");
    if (*outcome->warning)
        hutch_say(h, HUTCH_WARNING, "%s", outcome->warning);
    for (size_t i = 0; i < lines.count; i++)
        hutch_say(h, HUTCH_NOTE, "%s", lines.items[i]);
}

/* Runs a step in a child, as the supervisor must stay out of the user namespace that it needs.
 * Returns the number of pending changes, or a negative value after reporting a failure. */
static long run_step(hutch *h, struct store *store,
                     long (*step)(hutch *, struct store *, struct outcome *))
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
            shared->changes = step(h, store, shared);
        if (store->error)
            snprintf(shared->error, sizeof shared->error, "%s", store->error);
        tools_close(store->tools);
        _exit(0);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    long changes = shared->changes < 0 ? hutch_fail(h, "%s", shared->error) : shared->changes;
    report(h, shared);
    munmap(shared, sizeof *shared);
    return changes;
}

static int32_t prepare(hutch *h)
{
    struct review *review = h->data;
    for (const char *const *name = LIST("git", "diff"); review->count > 0 && *name; name++)
        tools_find(&review->tools, *name);
    for (size_t i = 0; i < review->count; i++) {
        struct store *store = review->stores[i];
        long changes = store_lock(store) < 0 ? hutch_fail(h, "%s", store->error)
                                             : run_step(h, store, begin_run);
        if (changes < 0) {
            close_fd(&store->lock);
            return -ECANCELED;
        }
        owners_warn(h, store->folder);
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
