#include "rows.h"

#include <fcntl.h>

#include "common/tree.h"
#include "helpers/glob.h"
#include "keys.h"
#include "layer.h"

enum { ANNOUNCED_MAX = 16 << 20 };

static mode_t mode_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) < 0 ? 0 : status.st_mode;
}

static bool has_keys(const struct held_row *row)
{
    return row->kind == HELD_JSON_KEYS || row->kind == HELD_GIT_KEYS;
}

struct rows rows_load(hutch *h, const char *project)
{
    struct rows rows = {held_open(h, NULL)};
    struct held_rows all;
    rows.held.project = project;
    (project ? held_list : held_list_all)(&rows.held, &all);
    for (size_t i = 0; i < all.count; i++) {
        const struct held_row *row = &all.items[i];
        if (row->verdict != HELD_PENDING ||
            (row->kind == HELD_PRIVATE &&
             (!mode_of(row->content) || tree_equal(row->content, row->path))))
            continue;
        for (size_t j = 0; j < rows.count; j++)
            rows.items[j].older |= text_equal(rows.items[j].held.path, row->path);
        *ARENA_PUSH(rows.held.arena, rows.items, rows.count) = (struct row){*row};
    }
    return rows;
}

bool rows_select(const struct rows *rows, const char *path)
{
    bool found = false;
    for (struct row *row = rows->items; row && row < rows->items + rows->count; row++) {
        const char *inner = path_within(path, row->held.path);
        if (inner && (!*inner || mode_of(path_join(rows->held.arena, row->held.content, inner))))
            row->named = row->named && !text_equal(row->named, path) ? row->held.path : path;
        else if (path_within(row->held.path, path))
            row->in_named_folder |= !path_within(row->held.project, path);
        else
            continue;
        /* These overwrite nothing, so naming their folder is enough. */
        if (row->in_named_folder && row->held.kind == HELD_RESCUED)
            row->named = row->held.path;
        found = row->selected = true;
    }
    return found;
}

void row_modes(const struct row *row, mode_t *old, mode_t *new)
{
    *old = mode_of(row->held.path);
    *new = has_keys(&row->held) && S_ISREG(*old) ? *old : mode_of(row->held.content);
}

bool row_conflicts(const struct row *row)
{
    const struct held_row *held = &row->held;
    mode_t mode = mode_of(held->path);
    if (!mode || tree_equal(held->path, held->content))
        return false;
    if (held->kind == HELD_RESCUED)
        return !S_ISDIR(mode) || !S_ISDIR(mode_of(held->content));
    return held->kind == HELD_WITHHELD && !held_has_base(held);
}

/* The project, or else the nearest real folder above the path. */
static const char *folder_for(struct arena *arena, const struct held_row *row)
{
    const char *inner = path_within(row->path, row->project),
               *folder = path_parent(arena, row->path);
    if (inner && *inner && path_is_folder(row->project))
        return row->project;
    while (!text_equal(folder, "/") &&
           (!S_ISDIR(mode_of(folder)) || !text_equal(path_real(arena, folder), folder)))
        folder = path_parent(arena, folder);
    return folder;
}

/* A sandbox may be changing a private copy now, so no link below hutch's state is followed. */
static int open_parent(hutch *h, const char *path)
{
    const char *state = path_parent(hutch_arena(h), hutch_fact(h, "state"));
    const char *start = path_within(path, state) ? state : "/";
    auto_close int root = open(start, O_DIRECTORY | O_CLOEXEC);
    return tree_open_parent(root, path_within(path, start));
}

static const char *put_keys(const struct store *store, const struct row *row, const char *path)
{
    auto_buffer struct buffer text = {0};
    const char *error = keys_merge(store->arena, &row->held, &text);
    if (error)
        return error;
    mode_t old = 0, new = 0;
    row_modes(row, &old, &new);
    int result = layer_write(store, path, buffer_text(&text));
    if (result == 0 && fchmodat(store->upper, path, new &ACCESSPERMS, 0) < 0)
        result = -errno;
    return result < 0 ? strerror(-result) : NULL;
}

static const char *put_version(const struct store *store, const struct row *row, const char *wanted)
{
    const char *path = path_within(wanted, store->folder);
    if (has_keys(&row->held))
        return put_keys(store, row, path);
    const char *content =
        path_join(store->arena, row->held.content, path_within(wanted, row->held.path));
    auto_close int from = open_parent(store->tools->h, content);
    auto_close int to = from < 0 ? -errno : layer_parent(store, path);
    int result =
        to < 0 ? to
               : tree_copy(from, path_name(content), to, path_name(path), &(uint64_t){UINT64_MAX});
    if (result == -ENOENT && !mode_of(content) && row->held.kind == HELD_WITHHELD)
        result = layer_delete(store, path);
    return result < 0 ? strerror(-result) : NULL;
}

static void mark_entry(const struct row *row, struct entry *entry, bool force)
{
    bool inside = path_within(entry_host_path(entry), row->held.path) != NULL;
    entry->selected = entry->named = true;
    entry->differs &= !(S_ISDIR(entry->old) && S_ISDIR(entry->new));
    if (!entry->differs || !entry->old)
        return;
    if (!inside)
        entry->obstacle = "it is not a folder";
    else if (row->held.kind == HELD_RESCUED)
        entry->obstacle = "it exists, and a saved file overwrites nothing; move yours away first";
    else if (row->held.kind == HELD_WITHHELD && !force && row_conflicts(row))
        entry->conflict = true;
}

void row_open(struct tools *tools, struct row *row, bool force)
{
    struct arena *arena = tools->arena;
    struct store *store = store_at(tools, tools_scratch(tools));
    struct scan *scan = arena_alloc(arena, sizeof *scan);
    store->project = row->held.project;
    store->folder = folder_for(arena, &row->held);
    store->draft = arena_printf(arena, ".hutch-apply-%s", path_name(row->held.folder));
    store->since = INT64_MAX;
    store_add_hold(store, path_join(arena, glob_quote(arena, row->held.path), "**"));
    if (store_lock(store) == 0 && store_open(store) == 0 && store_make_layer(store) == 0 &&
        !(row->obstacle = put_version(store, row, row->named ? row->named : row->held.path)))
        scan_store(store, scan);
    row->obstacle = store->error ? store->error : row->obstacle;
    for (size_t i = 0; i < scan->count; i++)
        mark_entry(row, scan->entries[i], force);
    row->scan = row->obstacle ? NULL : scan;
}

void row_announce(const struct rows *rows, const struct row *row, bool force)
{
    const struct held_row *held = &row->held;
    auto_arena struct arena scratch = {0};
    if (held->kind != HELD_WITHHELD || (!force && row_conflicts(row)))
        return;
    char *text = tree_link(&scratch, AT_FDCWD, held->content);
    size_t size = text ? strlen(text) : 0;
    if (text || file_read(&scratch, held->content, O_NOFOLLOW, ANNOUNCED_MAX, &text, &size) == 0)
        held_accept(&rows->held, held->path, text, size);
}

int row_discard(hutch *h, const struct rows *rows, struct row *row)
{
    if (row->held.kind == HELD_PRIVATE) {
        auto_close int folder = open_parent(h, row->held.content);
        int result = folder < 0 ? -errno : tree_remove(folder, path_name(row->held.content));
        if (result < 0)
            return result;
    }
    return held_decide(&rows->held, &row->held, HELD_DISCARDED);
}
