#include "reftable.h"

#include <fcntl.h>

#include "layer.h"

enum { LIST_MAX = 1 << 20, TRIES_MAX = 10 };

bool reftable_is_used(struct arena *arena, const char *common)
{
    return path_exists(path_join(arena, common, "reftable/tables.list"));
}

static bool write_in(const struct git *view, const char *prefix, const char *name, const char *text)
{
    const char *path = arena_printf(view->tools->arena, "%s/%s%s", view->folder, prefix, name);
    return tools_write(path, text, strlen(text)) == 0;
}

struct git reftable_view(struct tools *tools, const char *objects)
{
    struct git view = git_host_view(tools, objects);
    const char *config = arena_printf(tools->arena,
                                      "[core]\nrepositoryformatversion=1\n"
                                      "[extensions]\nrefstorage=reftable\nobjectformat=%s\n",
                                      git_id_digits(&view) == SHA256_DIGITS ? "sha256" : "sha1");
    if (view.folder && !write_in(&view, "", "config", config))
        view.folder = NULL;
    view.error = "hutch's state has no room for temporary files";
    return view;
}

bool reftable_link(struct git *view, const char *common)
{
    struct arena *arena = view->tools->arena;
    for (const char *const *name = LIST("reftable", "worktrees"); *name; name++)
        if (!view->folder ||
            symlink(path_join(arena, common, *name), path_join(arena, view->folder, *name)) < 0)
            return false;
    return true;
}

static bool copy_stack(struct git *view, const char *to, const struct store *store, int list,
                       const char *from)
{
    struct arena *arena = store->arena;
    const char *text =
        layer_read(arena, list, path_join(arena, from, "tables.list"), LIST_MAX, NULL);
    struct strings tables = text_split(arena, text, "\n");
    for (size_t i = 0; i < tables.count; i++) {
        const char *path = path_join(arena, from, tables.items[i]);
        const char *copy = path_join(arena, to, tables.items[i]);
        if (strchr(tables.items[i], '/') ||
            !(git_copy_in(view, list, path, copy) || git_copy_in(view, store->host, path, copy)))
            return false;
    }
    return text && write_in(view, to, "/tables.list", text);
}

/* Git writes a worktree's HEAD only from that worktree's own git folder. */
static bool make_folder(const struct git *view, const char *prefix)
{
    return view->folder &&
           folder_make(arena_printf(view->tools->arena, "%s/%sreftable", view->folder, prefix)) ==
               0 &&
           (!*prefix || (write_in(view, prefix, "HEAD", "ref: refs/heads/none\n") &&
                         write_in(view, prefix, "commondir", "../..\n")));
}

bool reftable_copy(struct git *view, const char *prefix, const struct store *store, int list,
                   const char *folder)
{
    struct arena *arena = store->arena;
    const char *from = path_join(arena, folder, "reftable");
    const char *to = arena_printf(arena, "%sreftable", prefix);
    if (!make_folder(view, prefix))
        return false;
    /* Git merges tables at any time, and removes the old ones. */
    for (int tries = 0; tries < TRIES_MAX; tries++)
        if (copy_stack(view, to, store, list, from))
            return true;
    view->error = arena_printf(arena, "a table of %s cannot be copied", from);
    return false;
}

int reftable_lay(const struct git *view, const char *prefix, const struct store *store,
                 const char *folder)
{
    struct arena *arena = store->arena;
    const char *from = arena_printf(arena, "%s/%sreftable", view->folder, prefix);
    const char *to = path_join(arena, folder, "reftable");
    struct strings names = {0};
    int result = folder_list(arena, from, &names);
    if (result == 0)
        result = layer_drop(store, to);
    auto_close int stack =
        result < 0 ? result : layer_parent(store, path_join(arena, to, "tables.list"));
    result = stack < 0 ? stack : 0;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result =
            layer_copy(AT_FDCWD, path_join(arena, from, names.items[i]), stack, names.items[i]);
    return result;
}
