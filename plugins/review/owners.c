#include "owners.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>

enum { NAMES_MAX = 2000 };

static bool has_other_groups(void)
{
    gid_t first = 0;
    int count = getgroups(0, NULL);
    return count > 1 || (count == 1 && getgroups(1, &first) == 1 && first != getegid());
}

static bool is_foreign(const struct stat *status)
{
    return status->st_gid != getegid() &&
           (status->st_uid == geteuid() ||
            (status->st_mode & S_IWGRP && group_member(status->st_gid)));
}

static const char *find_foreign(struct arena *arena, const char *top, struct stat *status)
{
    struct strings paths = {0};
    strings_add(arena, &paths, top);
    for (size_t i = 0; i < paths.count; i++) {
        struct strings names = {0};
        if (lstat(paths.items[i], status) < 0)
            continue;
        if (is_foreign(status))
            return paths.items[i];
        if (S_ISDIR(status->st_mode) && paths.count < NAMES_MAX)
            folder_list(arena, paths.items[i], &names);
        for (size_t j = 0; j < names.count && paths.count < NAMES_MAX; j++)
            strings_add(arena, &paths, path_join(arena, paths.items[i], names.items[j]));
    }
    return NULL;
}

void owners_warn(hutch *h, const char *folder)
{
    auto_arena struct arena scratch = {0};
    struct stat status;
    const char *path = has_other_groups() ? find_foreign(&scratch, folder, &status) : NULL;
    if (!path)
        return;
    const struct group *group = getgrgid(status.st_gid);
    const char *name = group ? group->gr_name : arena_printf(&scratch, "%u", status.st_gid);
    hutch_say(h, HUTCH_WARNING,
              "review: %s has the group %s, so changing it inside fails with \"Value too large for "
              "defined data type\"; %s",
              path, name,
              status.st_uid == geteuid()
                  ? arena_printf(&scratch,
                                 "give the files your own group, or start hutch after: newgrp %s",
                                 name)
                  : "work in a copy of your own");
}
