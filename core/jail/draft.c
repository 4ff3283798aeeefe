#include "jail/draft.h"

#include <sys/stat.h>

#include "helpers/path.h"

static const struct mount *mount_below(const struct plan *plan, const struct mount *mount)
{
    return plan_mount_at(plan, path_parent(plan->arena, mount->target));
}

/* Making it changes nothing on the host, and shows no file that a plugin may still replace. */
static bool can_go_ahead(const struct plan *plan, const struct mount *mount)
{
    const struct mount *below = mount_below(plan, mount);
    if (mount->requester.rank != RANK_DEFAULT ||
        (below && (below->kind != MOUNT_TMPFS || !can_go_ahead(plan, below))))
        return false;
    if (mount->kind == MOUNT_BIND)
        return mount->folder || mount->flags & HUTCH_DEVICE;
    return mount->kind == MOUNT_TMPFS ? mount->flags & HUTCH_WRITE
                                      : mount->kind == MOUNT_LINK || mount->kind == MOUNT_PROC ||
                                            mount->kind == MOUNT_DEVPTS;
}

struct plan draft_of(const struct plan *unfinished)
{
    struct plan draft = {unfinished->arena, unfinished->places, .command = unfinished->command};
    for (size_t i = 0; i < unfinished->mount_count; i++)
        if (can_go_ahead(unfinished, unfinished->mounts[i]))
            *ARENA_PUSH(draft.arena, draft.mounts, draft.mount_count) = unfinished->mounts[i];
    plan_sort(&draft);
    return draft;
}

/* Both may be absent. */
static bool is_same(const struct mount *a, const struct mount *b)
{
    if (!a || !b)
        return a == b;
    return a->kind == b->kind && a->flags == b->flags && a->folder == b->folder &&
           text_equal(a->target, b->target) &&
           (a->source == b->source || text_equal(a->source, b->source));
}

static bool meets_store(const char *host)
{
    return host && (path_within(host, ROOT_STORE_PLACE) || path_within(ROOT_STORE_PLACE, host));
}

/* Planning may wait for a password, and the guard answers for what is at the path by then. */
static bool was_replaced(const struct root *root, const struct mount *mount)
{
    struct stat host, inside;
    return mount->kind == MOUNT_BIND && mount->folder && mount->flags & HUTCH_WRITE &&
           (stat(mount->source, &host) < 0 ||
            fstatat(root->folder, mount->target + 1, &inside, 0) < 0 ||
            host.st_dev != inside.st_dev || host.st_ino != inside.st_ino);
}

bool draft_holds(const struct root *root, const struct plan *plan)
{
    const struct plan *draft = root->built;
    for (size_t i = 0; i < draft->mount_count; i++) {
        const struct mount *mount = draft->mounts[i];
        if (!is_same(mount, table_get(&plan->mount_by_target, mount->target)) ||
            !is_same(mount_below(draft, mount), mount_below(plan, mount)) ||
            was_replaced(root, mount))
            return false;
    }
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        if (mount_shows_host(mount) && !table_get(&draft->mount_by_target, mount->target) &&
            (meets_store(mount->source) || meets_store(mount->store)))
            return false;
    }
    return !plan->limits[LIMIT_TMP].by;
}
