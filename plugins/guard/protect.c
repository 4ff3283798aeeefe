/* Chooses the way to guard a path, and remembers it. */
#include "guard.h"
#include "helpers/git_config.h"
#include "helpers/glob.h"
#include "helpers/links.h"

enum { DEPTH_MAX = 8, LINKS_MAX = 256 };

static void read_exceptions(struct guard *guard)
{
    struct arena *arena = guard->arena;
    const char *home = glob_quote(arena, hutch_fact(guard->h, "home"));
    const char *project = glob_quote(arena, guard->project);
    for (const char *const *glob = hutch_option(guard->h, "guard-except"); *glob; glob++) {
        if (!**glob)
            continue;
        const char *full = path_expand(arena, *glob, home, project);
        strings_add(arena, &guard->exceptions, path_join(arena, full, "**"));
    }
}

void protect_read_options(struct guard *guard)
{
    hutch *h = guard->h;
    read_exceptions(guard);
    guard->nested = hutch_enabled(h, "nested");
    /* The review plugin plans later, so hutch_access does not know of its overlays yet. */
    bool whole = hutch_enabled(h, "review");
    if (whole)
        strings_add(guard->arena, &guard->reviewed, guard->project);
    /* --no-review turns that plugin off, and its other overlays with it. */
    bool off = !whole && hutch_option_source(h, "review") != HUTCH_UNSET;
    for (const char *const *map = hutch_option(h, "overlay-map"); !off && map && *map; map++)
        strings_add(guard->arena, &guard->reviewed, path_real(guard->arena, hutch_path(h, *map)));
    guard->project_exposed = is_exposed(guard, guard->project);
}

bool is_excepted(const struct guard *guard, const char *path)
{
    for (size_t i = 0; i < guard->exceptions.count; i++)
        if (glob_match(guard->exceptions.items[i], path))
            return true;
    return false;
}

/* Whether an exception names something in this folder, by way of the folder's own name. */
static bool has_exception_below(const struct guard *guard, const char *folder)
{
    auto_arena struct arena scratch = {0};
    for (size_t i = 0; i < guard->exceptions.count; i++)
        for (const char *glob = guard->exceptions.items[i]; strlen(glob) > 1;
             glob = path_parent(&scratch, glob))
            if (!text_ends(glob, "/**") && glob_match(glob, folder))
                return true;
    return false;
}

bool is_reviewed(const struct guard *guard, const char *path)
{
    for (size_t i = 0; i < guard->reviewed.count; i++)
        if (path_within(path, guard->reviewed.items[i]))
            return true;
    return false;
}

bool is_exposed(const struct guard *guard, const char *path)
{
    if (is_reviewed(guard, path))
        return false;
    /* A link counts by where it lies, not by where it leads. */
    auto_arena struct arena scratch = {0};
    struct stat status;
    bool link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    return hutch_access(guard->h, link ? path_parent(&scratch, path) : path) == HUTCH_WRITABLE;
}

static bool is_covered(const struct guard *guard, const char *path)
{
    for (size_t i = 0; i < guard->entry_count; i++) {
        const struct entry *entry = &guard->entries[i];
        bool covers = entry->role == PINNED || entry->role == SHADOWED ||
                      (entry->role == FOREIGN && !guard->nested);
        if (covers && path_within(path, entry->path))
            return true;
    }
    return false;
}

bool is_unguarded(const struct guard *guard, const char *path)
{
    return !is_covered(guard, path) && !is_excepted(guard, path) && is_exposed(guard, path);
}

const struct entry *protect_find(const struct guard *guard, const char *path, enum role role)
{
    for (size_t i = 0; i < guard->entry_count; i++)
        if (guard->entries[i].role == role && text_equal(guard->entries[i].path, path))
            return &guard->entries[i];
    return NULL;
}

void protect_record(struct guard *guard, const char *path, enum role role, const char *text)
{
    if (protect_find(guard, path, role))
        return;
    *ARENA_PUSH(guard->arena, guard->entries, guard->entry_count) =
        (struct entry){path, role, text};
    if (role == PINNED || role == FOREIGN)
        hutch_guard(guard->h, path, HUTCH_PIN);
    else if (role != GIT_FOLDER)
        hutch_guard(guard->h, path, role == SHADOWED ? HUTCH_SHADOW : HUTCH_WATCH);
}

/* Asking the host about each name in the project would slow the start, and a watch too many does no
 * harm: nothing is changed without asking. */
void protect_watch(struct guard *guard, const char *path, enum role role, const char *text)
{
    if ((guard->project_exposed && path_within(path, guard->project)) || is_exposed(guard, path))
        protect_record(guard, path, role, text);
}

void protect_hold(struct guard *guard, const char *glob, bool below)
{
    hutch_imply(guard->h, "review-hold", below ? path_join(guard->arena, glob, "**") : glob,
                HUTCH_OPTIONAL);
}

/* A file that git itself would refuse has no harmless part to carry back. */
static void shadow(struct guard *guard, const char *path)
{
    struct git_config config = {0};
    char *text = NULL;
    size_t size = 0;
    if (file_read(guard->arena, path, 0, GIT_CONFIG_MAX, &text, &size) == 0 &&
        git_config_parse(guard->arena, text, size, &config, NULL) == 0)
        protect_record(guard, path, SHADOWED, text);
    else
        protect_record(guard, path, PINNED, NULL);
}

static void protect_at_depth(struct guard *guard, const char *base, const char *path,
                             enum role role, enum role absent, unsigned depth);

/* A hook is often a link to a script elsewhere in the project. */
static void protect_contents(struct guard *guard, const char *path, bool links_only, unsigned depth)
{
    auto_closedir DIR *folder = depth < DEPTH_MAX ? opendir(path) : NULL;
    size_t count = 0;
    for (const struct dirent *item; folder && count < LINKS_MAX && (item = readdir(folder));) {
        if (text_equal(item->d_name, ".") || text_equal(item->d_name, "..") ||
            (links_only && item->d_type != DT_LNK && item->d_type != DT_UNKNOWN))
            continue;
        count += links_only;
        protect_at_depth(guard, path, item->d_name, PINNED, ABSENT, depth + 1);
    }
}

static void protect_existing(struct guard *guard, const char *path, bool folder, enum role role,
                             unsigned depth)
{
    if (folder && has_exception_below(guard, path)) {
        protect_contents(guard, path, false, depth);
        protect_record(guard, path, ABSENT, NULL);
    } else if (role == SHADOWED) {
        shadow(guard, path);
    } else {
        protect_record(guard, path, PINNED, NULL);
        if (folder)
            protect_contents(guard, path, true, depth);
    }
}

static void protect_at_depth(struct guard *guard, const char *base, const char *path,
                             enum role role, enum role absent, unsigned depth)
{
    struct arena *arena = guard->arena;
    if (guard->exceptions.count > 0 && is_excepted(guard, path_expand(arena, path, base, base)))
        return;
    struct strings links = {0};
    const char *real = link_chain(arena, base, path, &links);
    for (size_t i = 0; i < links.count; i++) {
        if (is_reviewed(guard, links.items[i]))
            protect_hold(guard, glob_quote(arena, links.items[i]), true);
        else if (is_unguarded(guard, links.items[i]))
            protect_record(guard, links.items[i], PINNED, NULL);
    }
    if (!real || is_excepted(guard, real))
        return;

    struct stat status;
    if (path_within(guard->project, real))
        hutch_say(guard->h, HUTCH_WARNING,
                  "guard: %s is not guarded, as it leads to the whole project; point it at a "
                  "folder of its own",
                  shown(guard, path_expand(arena, path, base, base)));
    else if (is_reviewed(guard, real))
        protect_hold(guard, glob_quote(arena, real), true);
    else if (is_covered(guard, real))
        return;
    else if (lstat(real, &status) < 0)
        protect_watch(guard, real, absent, NULL);
    else if (is_exposed(guard, real))
        protect_existing(guard, real, S_ISDIR(status.st_mode), role, depth);
}

void protect(struct guard *guard, const char *base, const char *path, enum role role,
             enum role absent)
{
    protect_at_depth(guard, base, path, role, absent, 0);
}

static void clear_at_depth(struct guard *guard, const char *path, unsigned depth)
{
    struct stat status;
    bool seen = lstat(path, &status) == 0;
    if ((!seen && errno != EACCES) || is_covered(guard, path) || is_excepted(guard, path))
        return;
    auto_arena struct arena scratch = {0};
    struct strings names = {0};
    bool listed = seen && S_ISDIR(status.st_mode) && folder_list(&scratch, path, &names) == 0;
    if (!listed || depth >= DEPTH_MAX || (names.count > 0 && !has_exception_below(guard, path))) {
        aside_move(guard, path);
        return;
    }
    for (size_t i = 0; i < names.count; i++)
        clear_at_depth(guard, path_join(&scratch, path, names.items[i]), depth + 1);
}

void protect_clear(struct guard *guard, const char *path)
{
    clear_at_depth(guard, path, 0);
}
