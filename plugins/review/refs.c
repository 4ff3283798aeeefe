#include "refs.h"

#include <fcntl.h>

#include "reftable.h"

enum { DEPTH_MAX = 32, SYMBOLIC_MAX = 5 };

bool refs_valid_name(const char *name)
{
    if (!text_after(name, "refs/") || strpbrk(name, " ~^:?*[\\\x7f") || text_ends(name, "/") ||
        text_ends(name, ".") || text_ends(name, ".lock"))
        return false;
    for (const char *const *part = LIST("..", "//", "/.", "@{", ".lock/"); *part; part++)
        if (strstr(name, *part))
            return false;
    while (*name)
        if ((unsigned char)*name++ < ' ')
            return false;
    return true;
}

const char *refs_value(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    const char *value = text_trim(arena, text);
    return git_is_id(value) || refs_valid_name(text_after(value, "ref: ")) ? value : NULL;
}

void refs_add_packed(struct arena *arena, const char *text, struct map *refs)
{
    struct strings lines = text_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *space = strchr(line, ' ');
        const char *id = space ? arena_copy(arena, line, (size_t)(space - line)) : NULL;
        if (space && git_is_id(id) && refs_valid_name(space + 1) &&
            !text_equal(space + 1, "refs/stash"))
            map_add(arena, refs, space + 1, id);
    }
    map_sort(refs);
}

void refs_add_stashes(struct arena *arena, const char *text, struct map *notes)
{
    struct strings lines = text_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *space = strchr(lines.items[i], ' ');
        const char *id = space ? arena_copy(arena, space + 1, strcspn(space + 1, " ")) : NULL;
        if (git_is_id(id))
            map_add(arena, notes, arena_printf(arena, "refs/stash@{%s}", id),
                    arena_printf(arena, "%09zu %s", i, lines.items[i]));
    }
    map_sort(notes);
}

const char *refs_stash_id(struct arena *arena, const char *name)
{
    const char *id = name + strlen("refs/stash@{");
    return arena_copy(arena, id, strcspn(id, "}"));
}

static char *read_text(struct arena *arena, const char *common, const char *name, size_t max)
{
    char *text = NULL;
    return file_read(arena, path_join(arena, common, name), 0, max, &text, NULL) < 0 ? NULL : text;
}

static void add_loose(struct arena *arena, const char *common, const char *name, struct map *refs,
                      unsigned depth)
{
    struct strings names = {0};
    const char *value = refs_value(arena, read_text(arena, common, name, REF_FILE_MAX));
    if (value && (refs_valid_name(name) || depth == 0) && !text_equal(name, "refs/stash"))
        map_add(arena, refs, name, value);
    if (!value && depth < DEPTH_MAX)
        folder_list(arena, path_join(arena, common, name), &names);
    for (size_t i = 0; i < names.count; i++)
        add_loose(arena, common, path_join(arena, name, names.items[i]), refs, depth + 1);
}

static void add_stash_values(struct arena *arena, const struct map *notes, struct map *values)
{
    for (size_t i = 0; i < notes->count; i++)
        map_add(arena, values, notes->items[i].key, refs_stash_id(arena, notes->items[i].key));
    map_sort(values);
}

/* Git packs a ref before it removes the loose file, so in this order none is missed. */
static struct host_refs refs_of_files(struct arena *arena, const char *common)
{
    struct host_refs host = {0};
    struct map loose = {0};
    struct strings worktrees = {0};
    add_loose(arena, common, "refs", &loose, 0);
    add_loose(arena, common, "HEAD", &loose, 0);
    folder_list(arena, path_join(arena, common, "worktrees"), &worktrees);
    for (size_t i = 0; i < worktrees.count; i++)
        add_loose(arena, common, arena_printf(arena, "worktrees/%s/HEAD", worktrees.items[i]),
                  &loose, 0);
    refs_add_packed(arena, read_text(arena, common, "packed-refs", REF_LIST_MAX), &host.packed);
    refs_add_stashes(arena, read_text(arena, common, "logs/refs/stash", REF_LIST_MAX), &host.notes);
    add_stash_values(arena, &host.notes, &loose);
    struct strings names = map_keys(arena, &loose, &host.packed);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = map_get(&loose, names.items[i]);
        map_add(arena, &host.values, names.items[i],
                value ? value : map_get(&host.packed, names.items[i]));
    }
    return host;
}

static void add_table_head(struct git *view, const char *name, struct map *values)
{
    struct arena *arena = view->tools->arena;
    const char *target = git_text(view, LIST("symbolic-ref", "--no-recurse", name), NULL);
    const char *value =
        refs_value(arena, target ? arena_printf(arena, "ref: %s", target)
                                 : git_text(view, LIST("rev-parse", "--verify", name), NULL));
    if (value)
        map_add(arena, values, name, value);
}

/* Gives the lines the order and the fields of a log file. */
static bool add_table_stashes(struct git *view, struct map *notes)
{
    struct arena *arena = view->tools->arena;
    auto_buffer struct buffer log = {0};
    const char *text =
        git_text(view, LIST("log", "-g", "--format=- %H -%x09%gs", "refs/stash", "--"), NULL);
    struct strings lines = text_split(arena, text, "\n");
    for (size_t i = lines.count; i-- > 0;)
        buffer_printf(&log, "%s\n", lines.items[i]);
    refs_add_stashes(arena, buffer_text(&log), notes);
    return text != NULL;
}

struct host_refs refs_of_tables(struct git *view)
{
    struct arena *arena = view->tools->arena;
    struct host_refs refs = {0};
    const char *format = "--format=%(refname) %(if)%(symref)%(then)ref: %(symref)"
                         "%(else)%(objectname)%(end)";
    const char *text = git_text(view, LIST("for-each-ref", format), NULL);
    struct strings lines = text_split(arena, text, "\n"), worktrees = {0};
    for (size_t i = 0; text && i < lines.count; i++) {
        const char *name = arena_copy(arena, lines.items[i], strcspn(lines.items[i], " "));
        const char *value = refs_value(arena, lines.items[i] + strlen(name));
        if (text_equal(name, "refs/stash"))
            text = add_table_stashes(view, &refs.notes) ? text : NULL;
        else if (value && refs_valid_name(name))
            map_add(arena, &refs.values, name, value);
    }
    if (!text)
        return (struct host_refs){.error = view->error};
    add_table_head(view, "HEAD", &refs.values);
    folder_list(arena, path_join(arena, view->folder, "worktrees"), &worktrees);
    for (size_t i = 0; i < worktrees.count; i++)
        add_table_head(view, arena_printf(arena, "worktrees/%s/HEAD", worktrees.items[i]),
                       &refs.values);
    add_stash_values(arena, &refs.notes, &refs.values);
    /* Git takes a stack that it cannot read for an empty one. */
    return map_get(&refs.values, "HEAD") ? refs : (struct host_refs){.error = view->error};
}

struct host_refs refs_of_host(struct tools *tools, const char *common)
{
    if (!reftable_is_used(tools->arena, common))
        return refs_of_files(tools->arena, common);
    struct git view = reftable_view(tools, common);
    return reftable_link(&view, common) ? refs_of_tables(&view)
                                        : (struct host_refs){.error = view.error};
}

const char *refs_resolve(const struct map *values, const char *name)
{
    for (int i = 0; i < SYMBOLIC_MAX; i++) {
        const char *value = map_text(values, name);
        if (!(name = text_after(value, "ref: ")))
            return value;
    }
    return "";
}
