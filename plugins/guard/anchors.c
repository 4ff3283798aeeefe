#include "anchors.h"

#include <fcntl.h>

#include "helpers/links.h"

/* The roots only grow, at their end. */
void anchors_add(const struct scope *scope, struct anchors *anchors)
{
    for (size_t i = anchors->count; i < scope->roots.count; i++)
        *ARENA_PUSH(hutch_arena(scope->h), anchors->items, anchors->count) =
            (struct anchor){scope->roots.items[i], open(scope->roots.items[i], O_PATH | O_CLOEXEC)};
}

static const char *rebased(struct arena *arena, const char *path, const char *old, const char *new)
{
    const char *rest = path_within(path, old);
    return rest ? path_clean(arena, path_join(arena, new, rest)) : path;
}

bool anchor_moved(const struct scope *scope, const struct anchor *anchor,
                  const struct records *records, struct record *moved)
{
    struct arena *arena = hutch_arena(scope->h);
    const char *old = anchor->root;
    const char *new =
        host_link_text(arena, hutch_format(scope->h, "/proc/self/fd/%d", anchor->folder));
    if (!new || text_equal(new, old) || !path_exists(new))
        return false;
    const struct record *record = record_for(records, old);
    *moved = (struct record){new, scope->since};
    for (size_t i = 0; record && i < record->repository_count; i++) {
        const struct git_repository *git = &record->repositories[i].git;
        *ARENA_PUSH(arena, moved->repositories, moved->repository_count) =
            (struct recorded_repository){{rebased(arena, git->top, old, new),
                                          rebased(arena, git->folder, old, new),
                                          rebased(arena, git->common, old, new)},
                                         record->repositories[i].refs};
    }
    return true;
}
