#include "project.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "owners.h"
#include "walk.h"

/* File systems keep times no finer than this. */
enum { TIME_STEP_SECONDS = 2 };

static const char *all_projects(hutch *h)
{
    return hutch_format(h, "%s/1", hutch_fact(h, "cache"));
}

static const char *own_name(hutch *h)
{
    return hutch_format(h, "%016" PRIx64, text_hash(hutch_fact(h, "project")));
}

const char *project_path(hutch *h, const char *name)
{
    return hutch_format(h, "%s/%s/%s", all_projects(h), own_name(h), name);
}

static int open_lock(hutch *h)
{
    return open(project_path(h, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* A database in another run's container would not survive a change of its files' owner. The mark
 * stays until a run ends, since what an overlay holds can be reached only then. */
static void restore_owners(hutch *h, const struct ids *ids, bool ending, bool had_engine)
{
    const char *since = project_path(h, "since");
    struct stat status;
    if (stat(since, &status) < 0)
        return;
    auto_close int lock = open_lock(h);
    bool alone = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0;
    if (!alone && !had_engine)
        return;
    unsigned places = (alone ? OWNERS_WRITABLE : 0) | (ending ? OWNERS_COPIED : 0);
    int32_t result = owners_restore(h, ids, status.st_mtime - TIME_STEP_SECONDS, places);
    if (result < 0)
        hutch_say(h, HUTCH_WARNING, "--containers: some files may still be a container's: %s",
                  strerror(-result));
    else if (alone && ending)
        unlink(since);
}

int project_open(hutch *h, const struct ids *ids)
{
    int result = folder_make(project_path(h, "stores"));
    if (result < 0)
        return result;
    restore_owners(h, ids, false, false);
    int lock = open_lock(h);
    return lock < 0 ? -errno : lock;
}

int project_begin_use(hutch *h, int lock)
{
    if (flock(lock, LOCK_SH) < 0)
        return -errno;
    auto_close int since = open(project_path(h, "since"), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    return since < 0 ? -errno : 0;
}

void project_end_use(hutch *h, const struct ids *ids, int *share, bool had_engine)
{
    /* A process that hutch has forked may still have a copy of the descriptor. */
    flock(*share, LOCK_UN);
    close_fd(share);
    restore_owners(h, ids, true, had_engine);
}

/* The folder itself stays, since a run whose engine has not started yet may be showing it. */
static int empty_folder(const void *path)
{
    auto_arena struct arena arena = {0};
    struct strings names = {0};
    auto_close int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = folder_list(&arena, path, &names);
    for (size_t i = 0; i < names.count && result == 0; i++)
        result = walk_remove(folder, names.items[i]);
    return result;
}

static bool prune_one(hutch *h, const struct ids *ids, const char *name)
{
    const char *folder = path_join(hutch_arena(h), all_projects(h), name);
    auto_close int lock = open(hutch_format(h, "%s/lock", folder), O_RDWR | O_CLOEXEC);
    if (lock < 0)
        return true;
    int32_t result = flock(lock, LOCK_EX | LOCK_NB) < 0
                         ? -EBUSY
                         : ids_act(h, ids, empty_folder, hutch_format(h, "%s/stores", folder));
    if (result < 0)
        hutch_say(h, HUTCH_WARNING, "%s was not freed: %s", folder,
                  result == -EBUSY ? "a run is using it" : strerror(-result));
    return result == 0;
}

int32_t project_prune(hutch *h, const char *const *arguments)
{
    bool all = arguments[0] && text_equal(arguments[1], "--all");
    if (!text_equal(arguments[0], "prune") || arguments[1 + all])
        return hutch_fail(h, "usage: hutch plugins run containers prune [--all]");
    struct ids ids;
    const char *why = ids_find(h, &ids);
    if (why)
        return hutch_fail(h, "%s", why);
    struct strings names = {0};
    if (all)
        folder_list(hutch_arena(h), all_projects(h), &names);
    else
        strings_add(hutch_arena(h), &names, own_name(h));
    bool freed = true;
    for (size_t i = 0; i < names.count; i++)
        freed = prune_one(h, &ids, names.items[i]) && freed;
    if (freed)
        hutch_say(h, HUTCH_NOTE, "no images or volumes are left for %s",
                  all ? "any project" : hutch_fact(h, "project"));
    return freed ? 0 : 1;
}
