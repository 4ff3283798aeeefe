#include "owners.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>

enum { NAMES_MAX = 2000 };

/* Whether the user could change it outside, and cannot inside. */
static bool is_foreign(const struct stat *status)
{
    if (status->st_uid == geteuid())
        return status->st_gid != getegid();
    bool member = status->st_gid == getegid() || group_member(status->st_gid);
    return !S_ISLNK(status->st_mode) && status->st_mode & (member ? S_IWGRP : S_IWOTH);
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
    const char *path = find_foreign(&scratch, folder, &status);
    if (!path)
        return;
    const struct group *group = getgrgid(status.st_gid);
    const char *name = group ? group->gr_name : arena_printf(&scratch, "%u", status.st_gid);
    bool own = status.st_uid == geteuid();
    const char *cause =
        own ? arena_printf(&scratch, "has the group %s", name) : "is another user's";
    const char *mend = own ? "give the files your own group" : "work in a copy of your own";
    if (own && group_member(status.st_gid))
        mend = arena_printf(&scratch, "%s, or start hutch after: newgrp %s", mend, name);
    hutch_say(h, HUTCH_WARNING,
              "review: %s %s, so changing it inside fails with \"Value too large for defined data "
              "type\"; %s",
              path, cause, mend);
}
