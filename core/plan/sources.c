/* Host paths on their way in: the checks that each must pass, whoever asks. */
#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/judge.h"
#include "plan/stages.h"

/* Why a real path cannot come in, or NULL. */
static const char *objection(const struct plan *plan, struct requester requester, const char *real)
{
    const struct places *places = plan->places;
    const char *state = path_within(real, places->state);
    if (path_within(real, places->runs) ||
        (state && !(requester.plugin && path_within(state, requester.name))))
        return "hutch's own state is never shown inside";
    return NULL;
}

/* The project's links are its own to change, so they cannot choose what else comes in. */
static const char *steering_link(const struct plan *plan, const struct strings *links,
                                 const char *real)
{
    const char *project = plan->places->project;
    for (size_t i = 0; i < links->count && !path_within(real, project); i++)
        if (path_within(links->items[i], project))
            return arena_printf(plan->arena,
                                "%s is a link that leads out of the project; if you mean %s, map "
                                "that path",
                                links->items[i], real);
    return NULL;
}

static bool can_create(struct arena *arena, const char *path)
{
    while (!path_exists(path))
        path = path_parent(arena, path);
    return access(path, W_OK) == 0;
}

/* Only a user's bind can be left out: a plugin counts on its own, and on any overlay. */
static int give_way(const struct plan *plan, const struct mount *mount, const char *verdict,
                    bool optional)
{
    struct cause cause = mount->requester.cause;
    if (optional && !cause.user)
        return -EACCES;
    cause.origin = cause.origin ? cause.origin : mount->requester.name;
    cause.typed = !optional && (cause.typed || !cause.user || mount->kind == MOUNT_OVERLAY);
    int result = ceiling_object(plan->ceiling, cause, verdict, "showing %s", mount->source);
    return optional ? -EACCES : result;
}

static int add_source(struct plan *plan, struct mount mount, const char *source)
{
    bool optional = mount.flags & HUTCH_OPTIONAL;
    struct strings links = {0};
    mount.source = host_resolve(plan->arena, source, &links);
    mount.flags &= ~HUTCH_OPTIONAL;
    const char *why = steering_link(plan, &links, mount.source);
    if (!why)
        why = objection(plan, mount.requester, mount.source);
    if (why)
        return optional ? -EACCES : fail("map %s (%s): %s", source, mount.requester.name, why);
    const char *verdict = judge_mount(plan, &mount);
    if (verdict)
        return give_way(plan, &mount, verdict, optional);

    struct stat status;
    if (stat(mount.source, &status) == 0) {
        mount.folder = S_ISDIR(status.st_mode);
        mount.flags &= ~HUTCH_CREATE;
    } else if (errno == ENOENT && mount.flags & HUTCH_CREATE) {
        if (optional && !can_create(plan->arena, mount.source))
            return -EACCES;
        mount.folder = true;
        strings_add(plan->arena, &plan->to_create, mount.source);
    } else {
        return optional ? -errno : fail_with(errno, "map %s (%s)", source, mount.requester.name);
    }
    for (size_t i = 0; i < links.count; i++)
        strings_add(plan->arena, &plan->followed, links.items[i]);
    return plan_add(plan, mount);
}

int plan_bind(struct plan *plan, struct requester requester, const char *source, const char *target,
              uint32_t flags)
{
    struct mount mount = {MOUNT_BIND, target ? target : source, .flags = flags,
                          .requester = requester};
    return add_source(plan, mount, source);
}

int plan_overlay(struct plan *plan, struct requester requester, const char *folder,
                 const char *store)
{
    struct mount mount = {MOUNT_OVERLAY, folder, .flags = HUTCH_WRITE, .requester = requester,
                          .store = path_real(plan->arena, store)};
    if (!path_is_folder(folder))
        return fail("overlay %s (%s): no such folder", folder, requester.name);
    strings_add(plan->arena, &plan->to_create, mount.store);
    if (add_source(plan, mount, folder) < 0)
        return FAILED;
    /* Another view of the same files would let writes past the copy. */
    const char *real = path_real(plan->arena, folder);
    for (size_t i = 0; i < plan->mount_count; i++)
        if (plan->mounts[i]->kind == MOUNT_BIND && text_equal(plan->mounts[i]->source, real))
            plan->mounts[i]->flags &= ~HUTCH_WRITE;
    return 0;
}

static int add_links(struct plan *plan, struct requester requester, const struct strings *links)
{
    for (size_t i = 0; i < links->count; i++) {
        const char *link = links->items[i], *text = host_link_text(plan->arena, link);
        requester = (struct requester){requester.name, RANK_DEFAULT};
        if (text && !mount_shows_host(plan_mount_at(plan, link)) &&
            plan_add(plan, (struct mount){MOUNT_LINK, link, text, .requester = requester}) < 0)
            return FAILED;
    }
    return 0;
}

int plan_links(struct plan *plan, struct requester requester, const char *path)
{
    struct strings links = {0};
    host_resolve(plan->arena, path, &links);
    return add_links(plan, requester, &links);
}

int plan_show(struct plan *plan, struct requester requester, const char *path, uint32_t flags)
{
    struct strings links = {0};
    const char *real = host_resolve(plan->arena, path, &links);
    int result = 0;
    if (!text_equal(plan_host_path(plan->arena, plan, real), real))
        result = plan_bind(plan, requester, real, NULL, flags);
    return result < 0 ? result : add_links(plan, requester, &links);
}
