/* What depends on the final mounts: the host's sockets, and room beside the project. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helpers/file.h"
#include "helpers/path.h"
#include "plan/sockets.h"
#include "plan/stages.h"

/* Each name beside a project in a system folder costs a mount. */
enum { NEIGHBOURS_MAX = 256 };

static bool is_system(const struct plan *plan, const struct mount *mount)
{
    return mount_shows_host(mount) && mount->requester.rank == RANK_DEFAULT &&
           !(mount->flags & HUTCH_WRITE) && !path_within(mount->target, plan->places->project) &&
           !path_within(mount->target, plan->places->home);
}

/* A user's map or a plugin's bind of a socket, or of its folder, is a wish to use it. */
static bool is_shown_unasked(const struct plan *plan, const char *socket)
{
    bool shown = false;
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        const char *rest = mount_shows_host(mount) ? path_within(socket, mount->source) : NULL;
        if (rest && !is_system(plan, mount) && (!mount->requester.plugin || !strchr(rest, '/')))
            return false;
        shown |= rest && is_system(plan, mount);
    }
    return shown;
}

/* Most sockets lie in these folders, and need no closer look. */
static bool is_in_private_folder(const char *path)
{
    return path_within(path, "/run") || path_within(path, "/var/run") || path_within(path, "/tmp");
}

/* A read-only mount does not keep anyone from connecting. */
static int cover_sockets(struct plan *plan)
{
    auto_arena struct arena scratch = {0};
    struct strings paths = {0};
    int result = sockets_list(&scratch, &paths);
    if (result < 0)
        return fail_with(-result, "list the host's sockets in /proc/net/unix");
    struct table seen = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (is_in_private_folder(path) || table_get(&seen, path))
            continue;
        table_put(&scratch, &seen, path, plan);
        const char *real = path_real(&scratch, path);
        struct stat status;
        if (is_shown_unasked(plan, real) && stat(real, &status) == 0 && S_ISSOCK(status.st_mode))
            plan_cover(plan, CORE, real, HUTCH_DENY);
    }
    return 0;
}

/* `git worktree add ../x` works where it would on the host. The root itself stays read-only, since
 * the covers come from there. */
static int make_room_beside_project(struct plan *plan)
{
    const char *parent = path_parent(plan->arena, plan->places->project);
    const struct mount *mount = plan_mount_at(plan, parent);
    if (text_equal(parent, "/") || (mount && !is_system(plan, mount)) || access(parent, W_OK) < 0)
        return 0;
    struct mount room = {MOUNT_TMPFS, parent, .flags = HUTCH_WRITE, .requester = CORE};
    if (!mount)
        return plan_add(plan, room);
    struct strings names = {0};
    bool few = folder_list(plan->arena, parent, &names) == 0 && names.count <= NEIGHBOURS_MAX;
    return few ? plan_unfold(plan, parent, parent, HUTCH_WRITE) : 0;
}

int plan_surroundings(struct plan *plan)
{
    return cover_sockets(plan) < 0 ? FAILED : make_room_beside_project(plan);
}
