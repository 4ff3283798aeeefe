#include "owners.h"

#include <fcntl.h>

#include "walk.h"

struct restorer {
    struct walker walker; /* first, for `restore` */
    hutch *h;
    const struct ids *ids;
    time_t since;
    unsigned places;
    struct stat stores[3]; /* of engines, where every owner matters */
};

static bool is_left_over(const struct restorer *restorer, const struct stat *status)
{
    return status->st_ctime >= restorer->since &&
           (id_is_subordinate(&restorer->ids->users, status->st_uid) ||
            id_is_subordinate(&restorer->ids->groups, status->st_gid));
}

static bool is_skipped(const struct restorer *restorer, const struct stat *status)
{
    for (size_t i = 0; i < COUNT(restorer->stores); i++)
        if (status->st_dev == restorer->stores[i].st_dev &&
            status->st_ino == restorer->stores[i].st_ino)
            return true;
    /* Of another user's folders, the containers could enter only those that anybody can. */
    return status->st_uid != getuid() && !(status->st_mode & S_IROTH) &&
           !id_is_subordinate(&restorer->ids->users, status->st_uid);
}

static int restore(const struct walker *walker, int folder, const char *name,
                   const struct stat *status)
{
    const struct restorer *restorer = (const struct restorer *)walker;
    if (is_skipped(restorer, status))
        return WALK_SKIP;
    if (!is_left_over(restorer, status))
        return 0;
    /* Another sandbox may have put something else under the name meanwhile. */
    auto_close int file = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat now;
    if (fstat(file, &now) < 0 || !is_left_over(restorer, &now))
        return 0;
    return fchownat(file, "", getuid(), getgid(), AT_EMPTY_PATH) < 0 ? -errno : 0;
}

static int restore_all(const void *data)
{
    const struct restorer *restorer = data;
    int first = 0;
    for (const char *const *path = hutch_facts(restorer->h, "writable"); *path; path++) {
        bool left = !(restorer->places & OWNERS_WRITABLE) ||
                    path_within(*path, hutch_fact(restorer->h, "cache"));
        int result = left ? 0 : walk(&restorer->walker, AT_FDCWD, *path);
        first = first ? first : result;
    }
    if (!(restorer->places & OWNERS_COPIED))
        return first;
    /* An overlay's changes show only inside. */
    for (const char *const *path = hutch_facts(restorer->h, "copied"); *path; path++) {
        auto_close int folder = hutch_open_inside(restorer->h, *path);
        int result = folder < 0 ? 0 : walk(&restorer->walker, folder, ".");
        first = first ? first : result;
    }
    return first;
}

int32_t owners_restore(hutch *h, const struct ids *ids, time_t since, unsigned places)
{
    struct restorer restorer = {{restore}, h, ids, since, places};
    const char *data = hutch_env_path(h, "XDG_DATA_HOME", "~/.local/share");
    stat(hutch_fact(h, "cache"), &restorer.stores[0]);
    stat(hutch_format(h, "%s/containers", data), &restorer.stores[1]);
    stat(hutch_format(h, "%s/docker", data), &restorer.stores[2]);
    return ids_act(h, ids, restore_all, &restorer);
}
