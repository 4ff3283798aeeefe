/* Masks, denials, pins, shadows and watches. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helpers/glob.h"
#include "helpers/path.h"
#include "plan/stages.h"
#include "plan/walk.h"

struct guard *plan_note_guard(struct plan *plan, const struct pattern *pattern, const char *path)
{
    struct guard *guard = table_get(&plan->guard_by_path, path);
    if (!guard) {
        guard = arena_alloc(plan->arena, sizeof *guard);
        *guard = (struct guard){arena_strdup(plan->arena, path), pattern->kind, pattern->asker,
                                .number = plan->guard_count};
        *ARENA_PUSH(plan->arena, plan->guards, plan->guard_count) = guard;
        table_put(plan->arena, &plan->guard_by_path, guard->path, guard);
    } else if (pattern->kind > guard->kind) {
        guard->kind = pattern->kind;
        guard->asker = pattern->asker;
    }
    return guard;
}

static const struct pattern *add_pattern(struct plan *plan, struct pattern pattern)
{
    const struct places *places = plan->places;
    pattern.start = "/";
    for (const char *const *folder = LIST(places->home, places->project); *folder; folder++) {
        const char *rest = path_within(pattern.glob, glob_quote(plan->arena, *folder));
        pattern.start = rest && *rest ? *folder : pattern.start;
    }
    struct pattern *added = arena_alloc(plan->arena, sizeof pattern);
    *added = pattern;
    *ARENA_PUSH(plan->arena, plan->patterns, plan->pattern_count) = added;
    return added;
}

void plan_guard(struct plan *plan, struct asker asker, const char *path, uint32_t kind)
{
    struct arena *arena = plan->arena;
    path = path_clean(arena, path);
    struct pattern pattern = {glob_quote(arena, path), .kind = kind, .asker = asker};
    if (kind == HUTCH_WATCH) {
        pattern.watched = path;
        add_pattern(plan, pattern);
        pattern.glob = path_join(arena, pattern.glob, "*");
    } else if (kind >= HUTCH_MASK) {
        path = host_resolve(arena, path, NULL);
    } else {
        path =
            path_join(arena, host_resolve(arena, path_parent(arena, path), NULL), path_name(path));
    }
    plan_note_guard(plan, add_pattern(plan, pattern), path);
}

/* A plugin's file is often a copy of the host's, so a user's mask on that path holds for it too. */
static bool covers_copy(struct arena *arena, const struct guard *guard, const struct mount *mount)
{
    return mount->kind == MOUNT_FILE && mount->asker.plugin && guard->asker.rank >= RANK_USER &&
           guard->asker.rank < RANK_WALL &&
           (path_within(mount->target, guard->path) ||
            path_within(host_resolve(arena, mount->target, NULL), guard->path));
}

struct strings plan_guard_places(struct arena *arena, const struct plan *plan,
                                 const struct guard *guard)
{
    struct strings places = {0};
    for (size_t i = 0; i < plan->mount_count && guard->kind != HUTCH_WATCH; i++) {
        const struct mount *mount = plan->mounts[i];
        if (covers_copy(arena, guard, mount))
            strings_add(arena, &places, mount->target);
        if (!mount_shows_host(mount) || (guard->kind == HUTCH_PIN && !(mount->flags & HUTCH_WRITE)))
            continue;
        const char *inside = path_within(mount->source, guard->path)
                                 ? mount->target
                                 : plan_inside_path(arena, plan, mount, guard->path);
        if (inside)
            strings_add(arena, &places, inside);
    }
    return places;
}

static const char *absolute_glob(struct plan *plan, const char *text)
{
    return path_expand(plan->arena, text, glob_quote(plan->arena, plan->places->home),
                       glob_quote(plan->arena, plan->places->project));
}

/* An exception covers what is below it too. Only the organisation's lift its own masks. */
static const char *const *exceptions_for(struct plan *plan, const struct setting *setting,
                                         enum layer weakest)
{
    struct strings globs = {0};
    EACH_VALUE (value, setting)
        if (value->layer >= weakest)
            strings_add(plan->arena, &globs,
                        path_join(plan->arena, absolute_glob(plan, value->text), "**"));
    return globs.items;
}

struct collector {
    struct walker walker;
    struct plan *plan;
    bool hides_project;
};

static void collect(struct walker *walker, const struct pattern *pattern, const char *path)
{
    struct collector *collector = (struct collector *)walker;
    collector->hides_project |= path_within(collector->plan->places->project, path) != NULL;
    plan_note_guard(collector->plan, pattern, path);
}

/* The sandbox can give itself back a right that it took away to stop the search. */
static void collect_if_closed(struct walker *walker, const struct position *position)
{
    struct plan *plan = ((struct collector *)walker)->plan;
    const char *folder = position->folder;
    struct stat status;
    if (access(folder, R_OK | X_OK) == 0 || stat(folder, &status) < 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != getuid() || table_get(&plan->guard_by_path, folder))
        return;
    for (const char *const *glob = position->pattern->exceptions; glob && *glob; glob++)
        if (glob_match(*glob, folder))
            return;
    if (plan_access(plan, folder) != HUTCH_HIDDEN)
        say("%s cannot be searched for masked files, so all of it is hidden; `chmod u+rx` it",
            folder);
    walker->matches++;
    collect(walker, position->pattern, folder);
}

static void keep_link(struct walker *walker, const char *link)
{
    struct plan *plan = ((struct collector *)walker)->plan;
    strings_add(plan->arena, &plan->followed, arena_strdup(plan->arena, link));
}

static int add_masks(struct plan *plan, const struct setting *globs, const struct setting *except,
                     uint32_t kind)
{
    const char *project = plan->places->project;
    const char *const *usual = exceptions_for(plan, except, LAYER_IMPLIED);
    const char *const *enforced = exceptions_for(plan, except, LAYER_ORGANISATION);
    struct collector collector = {{collect_if_closed, collect, keep_link}, plan};
    EACH_VALUE (value, globs) {
        struct pattern pattern = {
            .glob = absolute_glob(plan, value->text),
            .kind = kind,
            .asker = asker_of_value(value),
            .exceptions = value->layer == LAYER_ORGANISATION ? enforced : usual,
            /* Hiding a file elsewhere could hide someone else's restrictions. */
            .confined_to = value->layer == LAYER_UNTRUSTED ? project : NULL,
        };
        if (pattern.confined_to && !path_within(pattern.glob, glob_quote(plan->arena, project)))
            say("%s: ignored \"%s\": an untrusted project hides only its own files", value->origin,
                value->text);
        else
            walk_pattern(&collector.walker, add_pattern(plan, pattern));
        const char *home = plan->places->account_home;
        if (home && value->layer == LAYER_ORGANISATION && path_within(value->text, "~")) {
            pattern.glob =
                path_expand(plan->arena, value->text, glob_quote(plan->arena, home), "/");
            walk_pattern(&collector.walker, add_pattern(plan, pattern));
        }
        if (collector.hides_project)
            return fail("--%s %s (%s) would hide the whole project", globs->option.name,
                        value->text, value->origin);
    }
    return collector.walker.lost ? -1 : 0;
}

int plan_masks(struct plan *plan, const struct settings *settings)
{
    if (add_masks(plan, settings_find(settings, "mask"), settings_find(settings, "mask-except"),
                  HUTCH_MASK) < 0)
        return -1;
    return add_masks(plan, settings_find(settings, "deny-path"),
                     settings_find(settings, "deny-path-except"), HUTCH_DENY);
}
