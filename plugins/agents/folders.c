#include "folders.h"

#include "disk.h"
#include "helpers/glob.h"

/* An earlier run may have copied in what is masked now. */
static void cover_copies(hutch *h, struct folder folder, const char *const *paths, uint32_t kind)
{
    const char *real = *paths ? path_real(hutch_arena(h), folder.host) : NULL;
    for (; *paths; paths++) {
        const char *rest = path_within(*paths, real);
        const char *private = rest ? path_join(hutch_arena(h), folder.private, rest) : NULL;
        if (private && text_equal(path_real(hutch_arena(h), private), private))
            hutch_guard(h, private, kind);
    }
}

void folders_add(struct folders *folders, const char *host, const char *name)
{
    hutch *h = folders->store->editor.h;
    const char *rest = text_after(name, "~/");
    struct strings parts = text_split(hutch_arena(h), rest ? rest : name, "/");
    const char *copy = hutch_format(h, "%s/%s", folders->store->root,
                                    text_join(hutch_arena(h), strings_list(&parts), "%"));
    /* The store's own names have no dot. */
    if (!rest || *rest != '.')
        copy = hutch_format(h, "%s.folder", copy);
    *ARENA_PUSH(hutch_arena(h), folders->items, folders->count) = (struct folder){host, copy};
    hutch_bind(h, copy, host, HUTCH_WRITE | HUTCH_CREATE);
    hutch_share(h, "guard-private", copy);
    cover_copies(h, (struct folder){host, copy}, folders->store->masked, HUTCH_MASK);
    cover_copies(h, (struct folder){host, copy}, folders->store->denied, HUTCH_DENY);
}

const char *folders_private(const struct folders *folders, const char *path)
{
    for (size_t i = folders->count; i-- > 0;) {
        const char *rest = path_within(path, folders->items[i].host);
        if (rest)
            return path_join(folders->store->editor.arena, folders->items[i].private, rest);
    }
    return NULL;
}

const char *folders_host(const struct folders *folders, const char *private)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *rest = path_within(private, folders->items[i].private);
        if (rest)
            return path_join(folders->store->editor.arena, folders->items[i].host, rest);
    }
    return NULL;
}

bool folders_match(const char *const *patterns, const char *path)
{
    auto_arena struct arena scratch = {0};
    for (; *patterns; patterns++) {
        const char *rest = path_within(path, path_parent(&scratch, *patterns));
        if (rest &&
            glob_match(path_name(*patterns), arena_copy(&scratch, rest, strcspn(rest, "/"))))
            return true;
    }
    return false;
}

bool folders_have_room(struct folders *folders, const char *path, bool for_folder)
{
    struct arena *arena = folders->store->editor.arena;
    const char *last = folders_private(folders, path), *obstacle = NULL;
    bool is_closed = false;
    for (const char *at = last; at && folders_host(folders, path_parent(arena, at));
         at = path_parent(arena, at)) {
        struct stat status;
        mode_t wanted = at == last && !for_folder ? S_IFREG : S_IFDIR;
        if (lstat(at, &status) < 0)
            is_closed = errno == EACCES;
        else if ((status.st_mode & S_IFMT) != wanted || is_closed)
            obstacle = at, is_closed = false;
    }
    if (!obstacle && !is_closed)
        return true;
    if (obstacle)
        strings_add(arena, &folders->obstacles, obstacle);
    hutch_say(folders->store->editor.h, HUTCH_WARNING,
              "%s is missing from this run, as an earlier sandbox blocked its place", path);
    return false;
}

int32_t folders_prepare(const struct folders *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *private = folders->items[i].private;
        /* A sandbox may have taken its own rights away. */
        int result = chmod(private, 0700) == 0 ? 0 : folder_make(private);
        if (result < 0)
            return hutch_fail(folders->store->editor.h,
                              "make %s: %s; mend that, or run with --no-agent-state", private,
                              strerror(-result));
    }
    for (size_t i = 0; i < folders->obstacles.count; i++)
        disk_move_away(folders->obstacles.items[i]);
    return 0;
}
