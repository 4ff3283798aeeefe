/* hutch's own things are read-only or absent inside, whatever is mapped. */
#include "helpers/path.h"
#include "plan/stages.h"

#define WALL ((struct requester){"core", RANK_WALL})

static bool is_writable_below(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        if (mount_shows_host(mount) && mount->flags & HUTCH_WRITE &&
            (path_within(mount->source, path) || path_within(path, mount->source)))
            return true;
    }
    return false;
}

void plan_protect(struct plan *plan, const char *path)
{
    if (!list_has(plan->protected.items, path))
        strings_add(plan->arena, &plan->protected, path);
    struct strings steps = {0};
    const char *real = host_resolve(plan->arena, path, &steps);
    strings_add(plan->arena, &steps, real);
    for (size_t i = 0; i < steps.count; i++)
        if (is_writable_below(plan, steps.items[i]))
            plan_cover(plan, WALL, steps.items[i], HUTCH_PIN);
}

static void protect_links(struct plan *plan, const struct strings *links)
{
    for (size_t i = 0; i < links->count; i++)
        if (is_writable_below(plan, links->items[i]))
            plan_cover(plan, WALL, links->items[i], HUTCH_PIN);
}

/* What is absent could be planted, so it is made first. */
static void make_if_plantable(struct plan *plan, const char *folder)
{
    if (plan_access(plan, folder) == HUTCH_WRITABLE && !path_exists(folder))
        strings_add(plan->arena, &plan->to_create, folder);
}

/* An empty folder rather than a mask, so that a plugin can still show its own part below. */
static int hide(struct plan *plan, const char *folder)
{
    if (plan_access(plan, folder) == HUTCH_HIDDEN)
        return 0;
    if (!path_exists(folder))
        strings_add(plan->arena, &plan->to_create, folder);
    for (size_t i = 0; i < plan->mount_count; i++) {
        const char *inside = plan_inside_path(plan->arena, plan, plan->mounts[i], folder);
        if (inside && plan_add(plan, (struct mount){MOUNT_TMPFS, inside, .requester = WALL}) < 0)
            return FAILED;
    }
    return 0;
}

int plan_hide_own_things(struct plan *plan)
{
    const struct places *places = plan->places;
    for (const char *const *folder = LIST(places->config, places->user_plugins); *folder; folder++)
        make_if_plantable(plan, *folder);
    for (const char *const *path =
             LIST(places->binary, places->config, CEILING_FOLDER, plan->ceiling->second_folder);
         *path; path++)
        plan_protect(plan, *path);
    protect_links(plan, &places->own_links);
    protect_links(plan, &plan->followed);
    return hide(plan, places->state) | hide(plan, places->cache) | hide(plan, places->runs);
}
