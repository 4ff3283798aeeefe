/* Two runs cannot share an overlay's upper folder. So each has a store named for the run, and takes
 * over the oldest one that no other run has locked, by renaming it. */
#include "layers.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "caches.h"
#include "matches.h"
#include "project.h"
#include "route.h"

enum { DISCARD_SECONDS = 300 };

struct layer {
    const struct json *entry;
    const char *folder; /* on the host */
    const char *store;
};

static bool can_be_made(hutch *h, const char *folder)
{
    while (access(folder, W_OK) < 0) {
        if (errno != ENOENT)
            return false;
        folder = path_parent(hutch_arena(h), folder);
    }
    return true;
}

static void plan_layer(hutch *h, const struct toolchain *toolchain, const char *path,
                       struct layers *layers)
{
    /* The host's store is covered, so a part of it must be shown first. */
    bool in_store = toolchain->store && path_within(path, toolchain->store);
    struct route route;
    int result = route_follow(h, path, &route);
    if (result == -ENOENT && !in_store)
        caches_plan_folder(h, path);
    if (result < 0 || !S_ISDIR(route.status.st_mode) ||
        (in_store && hutch_bind(h, path, NULL, HUTCH_OPTIONAL) < 0))
        return;
    /* Another user's files cannot be changed outside either. */
    if (route.status.st_uid != getuid() || hutch_access(h, route.real) != HUTCH_READABLE)
        return;
    const char *stores = caches_folder_for(h, "layer", route.real);
    if (!stores || !can_be_made(h, stores))
        return;
    const char *store = path_join(hutch_arena(h), stores, hutch_fact(h, "run"));
    if (hutch_overlay(h, in_store ? path : route.real, store) < 0)
        return;
    hutch_share(h, "guard-private", route.real);
    *ARENA_PUSH(hutch_arena(h), layers->all, layers->count) =
        (struct layer){toolchain->entry, route.real, store};
}

static bool is_wanted(hutch *h, const struct toolchain *toolchain)
{
    const char *const *texts = table_list(h, toolchain->entry, "writable-for");
    struct strings signs = {0};
    for (const char *const *text = texts; *text; text++) {
        const char *sign = table_expand(h, toolchain, *text);
        if (sign)
            strings_add(hutch_arena(h), &signs, sign);
    }
    return !*texts || project_has(h, strings_list(&signs));
}

void layers_plan(hutch *h, const struct toolchain *toolchain, struct layers *layers)
{
    if (!json_get(toolchain->entry, "writable") || !is_wanted(h, toolchain))
        return;
    struct toolchain at_root = *toolchain;
    for (size_t i = 0; i == 0 || i < toolchain->found.count; i++) {
        at_root.root = strings_list(&toolchain->found)[i];
        struct strings paths = table_paths(h, &at_root, "writable");
        for (size_t n = 0; n < paths.count; n++)
            plan_layer(h, toolchain, paths.items[n], layers);
    }
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* The access time of a store's lock is its birth, and the other time is when its layer was last
 * empty. Returns the locked descriptor of the oldest store that is free, or -1. */
static int take_over(hutch *h, const struct layer *layer, struct stat *status)
{
    const char *stores = path_parent(hutch_arena(h), layer->store), *chosen = NULL;
    struct strings names = {0};
    folder_list(hutch_arena(h), stores, &names);
    auto_close int best = -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *store = path_join(hutch_arena(h), stores, names.items[i]);
        auto_close int lock = open(path_join(hutch_arena(h), store, "lock"), O_RDONLY | O_CLOEXEC);
        struct stat found;
        if (lock < 0 || fstat(lock, &found) < 0 ||
            (chosen && is_later(found.st_atim, status->st_atim)) ||
            flock(lock, LOCK_EX | LOCK_NB) < 0)
            continue;
        close_fd(&best);
        best = take_fd(&lock);
        chosen = store;
        *status = found;
    }
    return chosen && rename(chosen, layer->store) == 0 ? take_fd(&best) : -1;
}

static bool changed_since(hutch *h, const struct layer *layer, struct timespec time)
{
    for (const char *const *pattern = table_list(h, layer->entry, "reset-by"); *pattern;
         pattern++) {
        struct strings paths = matches_below(h, layer->folder, *pattern);
        struct stat status;
        for (size_t i = 0; i < paths.count; i++)
            if (stat(paths.items[i], &status) == 0 && is_later(status.st_ctim, time))
                return true;
    }
    return false;
}

/* The sandbox chose the modes, so some folders may need opening first. */
static bool discard(hutch *h, const char *folder)
{
    hutch_output(h, LIST("chmod", "-R", "u+rwX", "--", folder));
    return hutch_run(
               h,
               &(struct hutch_program){LIST("rm", "-rf", "--", folder), .seconds = DISCARD_SECONDS},
               NULL, NULL) == 0;
}

static int make_store(hutch *h, const char *store)
{
    int result = folder_make(store);
    if (result < 0)
        return result;
    /* It gets its name only once it is locked, so no other run takes this store. */
    const char *fresh = path_join(hutch_arena(h), store, "new");
    auto_close int lock = open(fresh, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX) < 0 ||
        rename(fresh, path_join(hutch_arena(h), store, "lock")) < 0)
        return -errno;
    return take_fd(&lock);
}

/* The lock stays open until hutch exits. */
static int prepare_layer(hutch *h, const struct layer *layer)
{
    struct stat status = {0};
    int lock = take_over(h, layer, &status);
    if (lock < 0)
        return make_store(h, layer->store);
    const char *upper = path_join(hutch_arena(h), layer->store, "upper");
    bool empty = rmdir(upper) == 0 || errno == ENOENT;
    if (!empty && changed_since(h, layer, status.st_mtim)) {
        hutch_say(h, HUTCH_NOTE,
                  "%s has changed, so what was installed in it from inside is dropped",
                  layer->folder);
        empty = discard(h, upper);
    }
    if (empty)
        futimens(lock, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}});
    return lock;
}

int32_t layers_prepare(hutch *h, const struct layers *layers)
{
    for (size_t i = 0; i < layers->count; i++) {
        int result = prepare_layer(h, &layers->all[i]);
        if (result < 0)
            return hutch_fail(h, "make %s: %s; make room there, or use --no-toolchains",
                              layers->all[i].store, strerror(-result));
    }
    return 0;
}
