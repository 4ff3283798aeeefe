/* What paths lead to, in the planned sandbox. */
#include <string.h>

#include "helpers/path.h"
#include "plan/plan.h"

struct mount *plan_mount_at(const struct plan *plan, const char *inside)
{
    auto_buffer struct buffer path = {0};
    buffer_add_text(&path, inside);
    for (char *slash = path.bytes + path.size; slash; slash = strrchr(path.bytes, '/')) {
        *slash = '\0';
        struct mount *mount = table_get(&plan->mount_by_target, path.bytes);
        if (mount)
            return mount;
    }
    return NULL;
}

char *plan_host_path(struct arena *arena, const struct plan *plan, const char *inside)
{
    const struct mount *mount = plan_mount_at(plan, inside);
    if (!mount_shows_host(mount))
        return NULL;
    return path_join(arena, mount->source, path_within(inside, mount->target));
}

char *plan_inside_path(struct arena *arena, const struct plan *plan, const struct mount *mount,
                       const char *host)
{
    const char *rest = mount_shows_host(mount) ? path_within(host, mount->source) : NULL;
    if (!rest)
        return NULL;
    char *inside = path_join(arena, mount->target, rest);
    const struct mount *top = plan_mount_at(plan, inside);
    /* A planned link gives way to whatever the host has there. */
    while (top && top != mount && top->kind == MOUNT_LINK)
        top = plan_mount_at(plan, path_parent(arena, top->target));
    return top == mount ? inside : NULL;
}

static const char *link_inside(struct arena *arena, const char *path, const void *context)
{
    const struct plan *plan = context;
    const struct mount *mount = table_get(&plan->mount_by_target, path);
    if (mount)
        return mount->kind == MOUNT_LINK ? mount->source : NULL;
    /* What leads to a mount was resolved when that was added. */
    const char *host =
        table_get(&plan->mount_parents, path) ? NULL : plan_host_path(arena, plan, path);
    return host ? host_link_text(arena, host) : NULL;
}

char *plan_resolve(struct arena *arena, const struct plan *plan, const char *inside, bool last)
{
    return links_follow(arena, inside, last, link_inside, plan, NULL);
}

bool plan_exists_inside(const struct plan *plan, const char *inside)
{
    auto_arena struct arena scratch = {0};
    const char *path = plan_resolve(&scratch, plan, inside, true);
    return table_get(&plan->mount_by_target, path) || table_get(&plan->mount_parents, path) ||
           path_exists(plan_host_path(&scratch, plan, path));
}

int plan_access(const struct plan *plan, const char *host)
{
    auto_arena struct arena scratch = {0};
    int most = HUTCH_HIDDEN;
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        int access = mount->flags & HUTCH_WRITE ? HUTCH_WRITABLE : HUTCH_READABLE;
        access = mount->kind == MOUNT_OVERLAY ? HUTCH_COPY : access;
        if (access > most && plan_inside_path(&scratch, plan, mount, host))
            most = access;
    }
    return most;
}

bool plan_sandbox_steers(const struct plan *plan, const char *host)
{
    auto_arena struct arena scratch = {0};
    struct strings steps = {0};
    const char *real = host_resolve(&scratch, host, &steps);
    strings_add(&scratch, &steps, real);
    /* A subcommand may be run from anywhere, which does not make that place a project. */
    const struct places *places = plan->places;
    bool in_project = !path_within(places->home, places->project);
    for (size_t i = 0; i < steps.count; i++)
        if ((in_project && path_within(steps.items[i], places->project)) ||
            plan_access(plan, steps.items[i]) == HUTCH_WRITABLE)
            return true;
    return false;
}
