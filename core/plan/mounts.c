/* The table of mounts: one entry a target. */
#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "plan/stages.h"

void plan_init(struct plan *plan, struct arena *arena, const struct places *places,
               const struct ceiling *ceiling)
{
    *plan = (struct plan){.arena = arena, .places = places, .ceiling = ceiling};
}

const char *const *plan_topic(const struct plan *plan, const char *topic)
{
    const struct strings *values = table_get(&plan->topics, topic);
    return strings_list(values ? values : &(struct strings){0});
}

void plan_share(struct plan *plan, const char *topic, const char *value)
{
    struct strings *values = table_get(&plan->topics, topic);
    if (!values) {
        values = arena_alloc(plan->arena, sizeof *values);
        table_put(plan->arena, &plan->topics, arena_strdup(plan->arena, topic), values);
    }
    strings_add(plan->arena, values, arena_strdup(plan->arena, value));
}

static bool is_same(const struct mount *a, const struct mount *b)
{
    if (a->kind != b->kind || a->kind == MOUNT_SOCKET)
        return false;
    if (a->kind == MOUNT_FILE)
        return a->contents.size == b->contents.size &&
               memcmp(a->contents.bytes, b->contents.bytes, a->contents.size) == 0;
    return a->source == b->source || text_equal(a->source, b->source);
}

/* A plugin that only wants a host file seen is content with another plugin's version of it. */
static bool replaces_view(const struct mount *file, const struct mount *view)
{
    return file->kind == MOUNT_FILE && file->requester.plugin && view->requester.plugin &&
           view->kind == MOUNT_BIND && !view->folder && !view->flags &&
           text_equal(view->source, view->target);
}

static int meet(struct mount *earlier, const struct mount *later)
{
    bool covers = earlier->kind == MOUNT_BIND && later->kind == MOUNT_OVERLAY;
    if (later->kind == MOUNT_LINK && (earlier->kind != MOUNT_LINK || !later->requester.plugin))
        return 0;
    if ((earlier->kind == MOUNT_OVERLAY && later->kind == MOUNT_BIND) ||
        replaces_view(earlier, later))
        return 0;
    if (covers || replaces_view(later, earlier) ||
        later->requester.rank > earlier->requester.rank ||
        (earlier->kind == MOUNT_LINK && later->kind != MOUNT_LINK)) {
        *earlier = *later;
        return 0;
    }
    if (later->requester.rank < earlier->requester.rank)
        return 0;

    if (is_same(earlier, later)) {
        /* Plugins get what either needs. Of a user's two maps, the read-only one wins. */
        earlier->flags =
            later->requester.plugin ? earlier->flags | later->flags : earlier->flags & later->flags;
    } else if (later->requester.rank == RANK_DEFAULT) {
        *earlier = mount_shows_host(earlier) && earlier->flags & HUTCH_WRITE ? *earlier : *later;
    } else if (later->requester.plugin && later->requester.plugin == earlier->requester.plugin) {
        *earlier = *later;
    } else {
        return fail("%s and %s disagree on what %s is inside", earlier->requester.name,
                    later->requester.name, later->target);
    }
    return 0;
}

static void note_parents(struct plan *plan, struct mount *mount)
{
    const char *parent = path_parent(plan->arena, mount->target);
    for (; !table_get(&plan->mount_parents, parent); parent = path_parent(plan->arena, parent))
        table_put(plan->arena, &plan->mount_parents, parent, mount);
}

int plan_add(struct plan *plan, struct mount mount)
{
    mount.folder |= mount.kind == MOUNT_TMPFS || mount.kind >= MOUNT_PROC;
    mount.target = plan_resolve(plan->arena, plan, mount.target, mount.folder);
    if (text_equal(mount.target, "/") || path_within(mount.target, INSIDE_TOOLS))
        return fail("%s: nothing can be mounted on %s", mount.requester.name, mount.target);
    struct mount *old = table_get(&plan->mount_by_target, mount.target);
    if (old)
        return meet(old, &mount);

    struct mount *added = arena_alloc(plan->arena, sizeof mount);
    *added = mount;
    *ARENA_PUSH(plan->arena, plan->mounts, plan->mount_count) = added;
    table_put(plan->arena, &plan->mount_by_target, added->target, added);
    note_parents(plan, added);
    return 0;
}

int plan_fill(struct plan *plan, struct requester requester, const char *target,
              struct contents contents)
{
    const char *inside = plan_resolve(plan->arena, plan, target, false);
    struct mount *mount = table_get(&plan->mount_by_target, inside);
    struct cover *cover = table_get(&plan->cover_by_path, inside);
    if (!cover)
        cover = table_get(&plan->cover_by_path, path_real(plan->arena, target));
    if (mount && mount->kind == MOUNT_FILE && mount->requester.plugin == requester.plugin)
        mount->contents = contents;
    else if (cover && cover->requester.plugin == requester.plugin)
        cover->contents = contents;
    else if (!cover && (!mount || mount->requester.rank <= requester.rank))
        return fail("the plugin \"%s\" fills %s, which it did not plan", requester.name, target);
    return 0;
}

int plan_unfold(struct plan *plan, const char *target, const char *source, uint32_t flags)
{
    struct strings names = {0};
    int result = folder_list(plan->arena, source, &names);
    if (result < 0)
        return fail_with(-result, "list %s", source);
    struct mount *old = table_get(&plan->mount_by_target, target);
    struct mount empty = {MOUNT_TMPFS, target, .flags = flags, .folder = true, .requester = CORE};
    if (old)
        *old = empty;
    else if (plan_add(plan, empty) < 0)
        return FAILED;

    for (size_t i = 0; i < names.count; i++) {
        struct mount part = {MOUNT_BIND, path_join(plan->arena, target, names.items[i]),
                             path_join(plan->arena, source, names.items[i]), .requester = CORE};
        struct stat status;
        if (table_get(&plan->mount_by_target, part.target) || lstat(part.source, &status) < 0)
            continue;
        part.folder = S_ISDIR(status.st_mode);
        if (S_ISLNK(status.st_mode)) {
            part.kind = MOUNT_LINK;
            part.source = host_link_text(plan->arena, part.source);
        }
        if (part.source && plan_add(plan, part) < 0)
            return FAILED;
    }
    return 0;
}

/* A mount needs something to stand on, and a read-only host folder cannot be given that. */
static int make_room(struct plan *plan, const struct mount *mount)
{
    const char *folder = path_parent(plan->arena, mount->target);
    const struct mount *below = plan_mount_at(plan, folder);
    if (!mount_shows_host(below) || mount->kind == MOUNT_LINK || below->flags & HUTCH_CREATE)
        return 0;
    struct stat status;
    const char *host =
        path_join(plan->arena, below->source, path_within(mount->target, below->target));
    if (lstat(host, &status) == 0 || list_has(plan->to_create.items, host))
        return 0;
    if (below->flags & HUTCH_WRITE && !path_within(host, plan->places->project))
        return 0;
    if (below->flags & HUTCH_WRITE)
        return fail("%s: mounting on %s would leave a stub in the project; create it first",
                    mount->requester.name, mount->target);
    while (folder != below->target && !path_exists(plan_host_path(plan->arena, plan, folder)))
        folder = path_parent(plan->arena, folder);
    return plan_unfold(plan, folder, plan_host_path(plan->arena, plan, folder), 0);
}

static int by_target(const void *a, const void *b)
{
    return strcmp((*(struct mount *const *)a)->target, (*(struct mount *const *)b)->target);
}

void plan_sort(struct plan *plan)
{
    qsort((void *)plan->mounts, plan->mount_count, sizeof(void *), by_target);
}

/* A link that was planned later, or that a later map shows, may lie on the way to a mount. */
static const char *resolve_anew(const struct plan *plan, const char *folder)
{
    struct plan whole = *plan;
    whole.mount_parents = (struct table){0};
    return plan_resolve(plan->arena, &whole, folder, true);
}

/* The core shows the command's libraries before a plugin may give their whole folder a layer. */
static bool hides_layer(const struct plan *plan, const struct mount *mount, const char *folder)
{
    const struct mount *below = plan_mount_at(plan, folder);
    return below && below->kind == MOUNT_OVERLAY && text_equal(below->source, below->target) &&
           mount->kind == MOUNT_BIND && text_equal(mount->source, mount->target) &&
           mount->requester.rank == RANK_DEFAULT && !(mount->flags & HUTCH_WRITE);
}

int plan_finish(struct plan *plan)
{
    for (size_t i = 0; i < plan->mount_count; i++) {
        struct mount *mount = plan->mounts[i];
        const char *folder = path_parent(plan->arena, mount->target);
        const char *real = resolve_anew(plan, folder);
        bool moved = !text_equal(real, folder) && text_equal(real, resolve_anew(plan, real));
        if (moved || hides_layer(plan, mount, folder)) {
            table_put(plan->arena, &plan->mount_by_target, mount->target, NULL);
            plan->mounts[i--] = plan->mounts[--plan->mount_count];
            mount->target = path_join(plan->arena, real, path_name(mount->target));
            if (moved && plan_add(plan, *mount) < 0)
                return FAILED;
        } else if (make_room(plan, mount) < 0) {
            return FAILED;
        }
    }
    plan_sort(plan);
    return 0;
}
