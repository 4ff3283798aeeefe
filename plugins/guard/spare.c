#include "spare.h"

#define FILES "/run/hutch-guard"

static void add_if_in_work_tree(const struct finds *finds, const char *path, struct buffer *list)
{
    if (strstr(path, "/.git/") || text_ends(path, "/.git") || strchr(path, '\n'))
        return;
    for (const struct repository *at = finds->repositories; at && at->git.top; at++)
        if (path_within(path, at->git.top) && !path_within(path, at->git.folder)) {
            buffer_printf(list, "%s\n", path);
            return;
        }
}

int32_t spare_mount_points(const struct finds *finds)
{
    hutch *h = finds->scope->h;
    auto_buffer struct buffer list = {0};
    for (size_t i = 0; i < finds->count; i++)
        if (finds->places[i]->flags & PLACE_COVERED)
            add_if_in_work_tree(finds, finds->places[i]->path, &list);
    for (uint32_t kind = HUTCH_MASK; kind <= HUTCH_DENY; kind++)
        for (const char *const *path = hutch_guarded(h, kind); *path; path++)
            add_if_in_work_tree(finds, *path, &list);
    if (list.size == 0 || !hutch_which(h, "git"))
        return 0;
    const char *path = hutch_format(h, "%s/git", hutch_fact(h, "data"));
    const char *script = hutch_read(h, path);
    if (!script)
        return hutch_fail(h, "%s: %s", path, strerror(errno));
    hutch_setenv(h, "PATH", FILES "/bin", HUTCH_PREPEND);
    hutch_text_file(h, FILES "/mounts", buffer_text(&list), 0);
    return hutch_text_file(h, FILES "/bin/git", script, HUTCH_EXECUTABLE);
}
