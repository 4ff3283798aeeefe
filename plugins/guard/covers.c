#include "covers.h"

#include "helpers/glob.h"
#include "record.h"

enum { DEPTH_MAX = 8 };

/* A folder with an exception in it is pinned name by name. Tells whether it is pinned whole. */
static bool pin(const struct scope *scope, const char *path, unsigned depth)
{
    struct arena *arena = hutch_arena(scope->h);
    struct strings names = {0};
    if (depth >= DEPTH_MAX || !has_exception_below(scope, path) ||
        folder_list(arena, path, &names) < 0) {
        wish(scope, (struct wish){path, .kind = HUTCH_PIN});
        return true;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *inner = path_join(arena, path, names.items[i]);
        if (!is_excepted(scope, inner))
            pin(scope, inner, depth + 1);
    }
    return false;
}

static bool cover_private(struct scope *scope, const struct place *place, struct covers *covers)
{
    /* A copy cannot be bound during the run. What another run has put there is that run's to take
     * away. */
    if (scope->coming || has_exception_below(scope, place->path) ||
        (!strstr(place->path, "/.git/") &&
         (is_new_to_others(scope, place->path) || !path_exists(place->path))))
        return false;
    struct private_copy copy = {place};
    if (!private_plan(scope, &copy))
        return pin(scope, place->path, 0);
    *ARENA_PUSH(hutch_arena(scope->h), covers->private, covers->private_count) = copy;
    return true;
}

static bool cover(struct scope *scope, const struct place *place, struct covers *covers)
{
    struct shadow shadow;
    if (place->kind == KIND_PRIVATE)
        return cover_private(scope, place, covers);
    if (place->kind != KIND_CONFIG || !shadow_plan(scope, place->path, &shadow))
        return pin(scope, place->path, 0);
    *ARENA_PUSH(hutch_arena(scope->h), covers->shadows, covers->shadow_count) = shadow;
    return true;
}

/* Under review nothing reaches the host until the user applies it, and these only by name. */
static bool leave_to_review(const struct scope *scope, const char *path)
{
    struct arena *arena = hutch_arena(scope->h);
    if (!is_within(path, &scope->reviewed))
        return false;
    wish(scope, (struct wish){path_join(arena, glob_quote(arena, path), "**"), "guard-held"});
    return true;
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(struct place *const *)a)->path, (*(struct place *const *)b)->path);
}

void covers_plan(struct scope *scope, const struct finds *finds, struct covers *covers)
{
    struct strings covered = {0};
    for (const char *const *folder = strings_list(&finds->hidden_worktrees); *folder; folder++)
        if (!is_excepted(scope, *folder) && !leave_to_review(scope, *folder) &&
            pin(scope, *folder, 0))
            strings_add(finds->arena, &covered, *folder);
    if (finds->count > 1)
        qsort((void *)finds->places, finds->count, sizeof(void *), by_path);
    for (size_t i = 0; i < finds->count; i++) {
        struct place *place = finds->places[i];
        struct stat status;
        if (is_excepted(scope, place->path) || leave_to_review(scope, place->path)) {
            place->flags &= ~PLACE_WATCH;
        } else if (is_within(place->path, &covered)) {
            place->flags = (place->flags | PLACE_COVERED) & ~PLACE_WATCH;
        } else if ((place->flags & PLACE_COVER) && lstat(place->path, &status) == 0 &&
                   cover(scope, place, covers)) {
            place->flags = (place->flags | PLACE_COVERED) & ~PLACE_WATCH;
            strings_add(finds->arena, &covered, place->path);
        } else if (place->flags & PLACE_WATCH) {
            wish(scope, (struct wish){place->path, .kind = HUTCH_WATCH});
        }
    }
}
