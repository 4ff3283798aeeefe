#include "copies.h"

#include <fcntl.h>

#include "common/tree.h"
#include "disk.h"
#include "helpers/glob.h"
#include "options.h"

/* A part is one name in a listed folder, such as one skill. Past these it is shown, not copied. */
enum { PART_NAMES_MAX = 500, PART_BYTES_MAX = 16 << 20, DEPTH_MAX = 32 };
/* Past these, the listed folder is shown as a whole. */
enum { FOLDER_FILES_MAX = 10000, FOLDER_MOUNTS_MAX = 32, SPLIT_DEPTH = 2 };
enum { ROWS_MAX = 100, NAMED_MAX = 8 };

struct size {
    size_t names;
    off_t bytes;
};

static hutch *host_of(const struct copies *copies)
{
    return copies->folders->store->editor.h;
}

static bool is_skipped(const struct copies *copies, const char *path)
{
    for (size_t i = 0; i < copies->skipped.count; i++)
        if (path_within(path, copies->skipped.items[i]))
            return true;
    return false;
}

/* A run that shared the host's folder may have made a link, so it must lead to its own name. */
static bool may_follow(struct copies *copies, const char *link)
{
    hutch *h = host_of(copies);
    const char *real = path_real(hutch_arena(h), link);
    if (!path_exists(link))
        return false;
    bool own_name = text_ends(real, path_name(link));
    if (own_name && !hutch_steered(h, link))
        return true;
    strings_add(hutch_arena(h), &copies->links, link);
    if (!own_name && hutch_access(h, real) == HUTCH_HIDDEN &&
        !folders_private(copies->folders, real))
        hutch_say(h, HUTCH_NOTE, "%s links to a file of another name; show it with --map %s", link,
                  real);
    return false;
}

/* False for what is not to come in. */
static bool look(struct copies *copies, const char *path, struct stat *status)
{
    if (is_skipped(copies, path) || lstat(path, status) < 0 ||
        store_hides(copies->folders->store, path))
        return false;
    if (S_ISLNK(status->st_mode) && (!may_follow(copies, path) || stat(path, status) < 0))
        return false;
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
}

/* Adds the files at or below a path, until they prove too many. */
static bool collect(struct copies *copies, const char *path, const struct stat *status,
                    struct size *size, unsigned depth)
{
    struct arena *arena = hutch_arena(host_of(copies));
    size->bytes += S_ISREG(status->st_mode) ? status->st_size : 0;
    if (size->bytes > PART_BYTES_MAX || depth > DEPTH_MAX)
        return false;
    if (S_ISREG(status->st_mode)) {
        *ARENA_PUSH(arena, copies->files.items, copies->files.count) =
            (struct file){path, disk_stamp(status)};
        return true;
    }
    struct strings names = {0};
    folder_list(arena, path, &names);
    if ((size->names += names.count) > PART_NAMES_MAX)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *below = path_join(arena, path, names.items[i]);
        struct stat inner;
        if (look(copies, below, &inner) && !collect(copies, below, &inner, size, depth + 1))
            return false;
    }
    return true;
}

static bool collect_part(struct copies *copies, const char *path, const struct stat *status)
{
    size_t files = copies->files.count, links = copies->links.count;
    if (collect(copies, path, status, &(struct size){0}, 0))
        return true;
    copies->files.count = files;
    copies->links.count = links;
    return false;
}

static void show(struct copies *copies, const char *path)
{
    if (folders_have_room(copies->folders, path, path_is_folder(path)))
        hutch_bind(host_of(copies), path, NULL, HUTCH_OPTIONAL);
}

static void split(struct arena *arena, const char *path, unsigned depth, struct strings *parts)
{
    struct strings names = {0};
    bool whole = !depth || folder_list(arena, path, &names) < 0 ||
                 parts->count + names.count > FOLDER_MOUNTS_MAX;
    struct stat status;
    for (size_t i = 0; !whole && i < names.count; i++)
        whole =
            lstat(path_join(arena, path, names.items[i]), &status) < 0 || !S_ISDIR(status.st_mode);
    if (whole)
        strings_add(arena, parts, path);
    for (size_t i = 0; !whole && i < names.count; i++)
        split(arena, path_join(arena, path, names.items[i]), depth - 1, parts);
}

/* A folder of nothing but folders shows by its parts, so that a plugin can be added beside them. */
static void show_parts(struct copies *copies, const char *path, enum copy_way way)
{
    struct strings parts = {0};
    split(hutch_arena(host_of(copies)), path, way == COPY_TOP_FILES ? SPLIT_DEPTH : 0, &parts);
    for (size_t i = 0; i < parts.count; i++)
        show(copies, parts.items[i]);
}

static void plan_folder(struct copies *copies, const char *folder, enum copy_way way)
{
    struct arena *arena = hutch_arena(host_of(copies));
    struct strings names = {0}, large = {0};
    size_t before = copies->files.count;
    folder_list(arena, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        struct stat status;
        if (look(copies, path, &status) &&
            (way == COPY_NOTHING || (way == COPY_TOP_FILES && S_ISDIR(status.st_mode)) ||
             !collect_part(copies, path, &status)))
            strings_add(arena, &large, path);
        if (large.count > FOLDER_MOUNTS_MAX || copies->files.count - before > FOLDER_FILES_MAX) {
            copies->files.count = before;
            show(copies, folder);
            return;
        }
    }
    for (size_t i = 0; i < large.count; i++)
        show_parts(copies, large.items[i], way);
}

static void plan_path(struct copies *copies, const char *path, enum copy_way way)
{
    struct stat status;
    if (!look(copies, path, &status))
        return;
    if (S_ISDIR(status.st_mode))
        plan_folder(copies, path, way);
    else if (way == COPY_NOTHING || !collect_part(copies, path, &status))
        show(copies, path);
}

/* The host's names for what a pattern matches in a folder on one side. One listing serves all the
 * patterns of a folder, which is quicker than asking for each name. */
static struct strings matches(struct copies *copies, const char *pattern, bool private)
{
    struct arena *arena = hutch_arena(host_of(copies));
    const char *parent = path_parent(arena, pattern);
    const char *folder = private ? folders_private(copies->folders, parent) : parent;
    struct strings found = {0};
    if (!folder)
        return found;
    if (!text_equal(folder, copies->listed)) {
        copies->listed = folder;
        copies->names = (struct strings){0};
        folder_list(arena, folder, &copies->names);
    }
    const char *name = path_name(pattern);
    bool is_pattern = glob_is_pattern(name);
    for (const char *const *at = strings_list(&copies->names); *at; at++)
        if (is_pattern ? glob_match(name, *at) : text_equal(name, *at))
            strings_add(arena, &found, path_join(arena, parent, *at));
    return found;
}

void copies_plan(struct copies *copies, const char *pattern, enum copy_way way)
{
    if (!folders_private(copies->folders, pattern))
        return;
    strings_add(hutch_arena(host_of(copies)), &copies->patterns, pattern);
    struct strings paths = matches(copies, pattern, false);
    for (size_t i = 0; i < paths.count; i++)
        plan_path(copies, paths.items[i], way);
}

void copies_guard(struct copies *copies, const char *pattern)
{
    struct strings paths = matches(copies, pattern, false);
    if (!glob_is_pattern(path_name(pattern)))
        hutch_share(host_of(copies), "guard-host", pattern);
    else
        for (size_t i = 0; i < paths.count; i++)
            hutch_share(host_of(copies), "guard-host", paths.items[i]);
}

void copies_bring_in(const struct copies *copies, struct mirror *mirror)
{
    struct arena *arena = hutch_arena(host_of(copies));
    for (size_t i = 0; i < copies->files.count; i++)
        mirror_in(mirror, copies->files.items[i]);
    for (size_t i = 0; i < copies->links.count; i++)
        disk_link(folders_private(copies->folders, copies->links.items[i]),
                  path_real(arena, copies->links.items[i]));
}

/* A new skill is one row, not one for each of its files. */
static const char *row_path(struct arena *arena, const char *top, const char *path)
{
    for (const char *parent = path_parent(arena, path);
         !text_equal(path, top) && !text_equal(parent, top) && !path_exists(parent);
         parent = path_parent(arena, parent))
        path = parent;
    return path;
}

struct changed {
    struct strings rows, fresh;
    struct timespec launch;
};

static void note_changed(const struct copies *copies, struct mirror *mirror, const char *top,
                         struct file file, struct changed *changed)
{
    struct arena *arena = mirror->store->editor.arena;
    const struct copied *known = index_find(&mirror->index, file.path);
    struct stat status;
    if (known)
        index_put(&mirror->index, file.path, known->host, 0);
    if (guard_excepts(host_of(copies), file.path) ||
        folders_match(copies->folders->generated, file.path) || changed->rows.count == ROWS_MAX ||
        lstat(folders_private(copies->folders, file.path), &status) < 0 ||
        (!known && status.st_size == 0))
        return;
    const char *path = row_path(arena, top, file.path), *spelt = store_spell(mirror->store, path);
    if (!list_has(strings_list(&changed->rows), path))
        strings_add(arena, &changed->rows, path);
    if (disk_changed_since(&status, changed->launch) && changed->fresh.count < NAMED_MAX &&
        !list_has(strings_list(&changed->fresh), spelt))
        strings_add(arena, &changed->fresh, spelt);
}

static void save_rows(const struct copies *copies, const struct changed *changed)
{
    const struct store *store = copies->folders->store;
    hutch *h = host_of(copies);
    for (size_t i = 0; i < changed->rows.count; i++) {
        const char *path = changed->rows.items[i];
        struct held_row row = {.kind = HELD_PRIVATE,
                               .path = path_real(hutch_arena(h), path),
                               .reason = "lasts only inside"};
        int result = held_refer(&store->held, &row, folders_private(copies->folders, path));
        if (result < 0) {
            hutch_say(h, HUTCH_WARNING, "hutch review cannot list %s: %s", path, strerror(-result));
            return;
        }
    }
    if (changed->fresh.count)
        hutch_say(h, HUTCH_NOTE,
                  "kept for this project's sandboxes alone: %s%s; see `hutch review list`",
                  text_join(hutch_arena(h), changed->fresh.items, ", "),
                  changed->fresh.count == NAMED_MAX ? " and more" : "");
    if (changed->rows.count == ROWS_MAX)
        hutch_say(h, HUTCH_WARNING, "only the first %d private copies in %s are listed", ROWS_MAX,
                  store->root);
}

void copies_list_changed(struct copies *copies, struct mirror *mirror, struct timespec launch)
{
    struct changed changed = {.launch = launch};
    for (size_t i = 0; i < copies->patterns.count; i++) {
        struct strings tops = matches(copies, copies->patterns.items[i], true);
        for (const char *const *top = strings_list(&tops); *top; top++) {
            struct files files = mirror_private_files(mirror, *top);
            for (size_t j = 0; j < files.count; j++)
                if (mirror_differs(mirror, files.items[j]) &&
                    !is_skipped(copies, files.items[j].path))
                    note_changed(copies, mirror, *top, files.items[j], &changed);
        }
    }
    save_rows(copies, &changed);
}

struct strings copies_pending(const struct folders *folders)
{
    const struct store *store = folders->store;
    struct held_rows rows = {0};
    struct strings pending = {0};
    held_list(&store->held, &rows);
    for (size_t i = 0; i < rows.count; i++) {
        const struct held_row *row = &rows.items[i];
        const char *path = row->kind == HELD_PRIVATE ? folders_host(folders, row->content) : NULL;
        if (path &&
            (row->verdict != HELD_PENDING || !disk_stamp_at(row->content, AT_SYMLINK_NOFOLLOW) ||
             tree_equal(row->content, row->path)))
            held_remove(&store->held, row);
        else if (path)
            strings_add(store->editor.arena, &pending, path);
    }
    return pending;
}
