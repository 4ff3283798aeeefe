#include "find.h"

#include <fnmatch.h>

#include "helpers/git_index.h"
#include "helpers/glob.h"
#include "helpers/links.h"

enum { FILES_MAX = 5000, LINK_DEPTH_MAX = 8 };

/* A place may hold a program with its packages, which are source code like any other. */
static bool is_left_out(const char *name)
{
    return list_has(LIST(".", "..", "node_modules", ".git"), name) || text_ends(name, ".sample");
}

static bool list_files(const struct scope *scope, struct arena *arena, const char *path,
                       struct strings *files, struct strings *links)
{
    struct strings folders = {0};
    bool whole = true;
    strings_add(arena, &folders, path);
    for (size_t i = 0; i < folders.count; i++) {
        auto_closedir DIR *folder = files_open_folder(scope, folders.items[i]);
        whole = whole && (folder || errno == ENOENT);
        for (const struct dirent *item; folder && (item = readdir(folder));) {
            if (is_left_out(item->d_name))
                continue;
            if (files->count + folders.count > FILES_MAX)
                return false;
            const char *inner = path_join(arena, folders.items[i], item->d_name);
            struct stat status = {.st_mode = DTTOIF(item->d_type)};
            if (item->d_type == DT_UNKNOWN)
                lstat(inner, &status);
            strings_add(arena, S_ISDIR(status.st_mode) ? &folders : files, inner);
            if (S_ISLNK(status.st_mode))
                strings_add(arena, links, inner);
        }
    }
    return whole;
}

bool find_files(const struct scope *scope, struct arena *arena, const char *path,
                struct strings *files)
{
    struct version version = version_at(scope, path);
    if (S_ISDIR(version.mode))
        return list_files(scope, arena, path, files, &(struct strings){0});
    if (version.mode)
        strings_add(arena, files, path);
    return version.error == 0;
}

struct lookup {
    const char *name;
    bool found;
};

static bool look_up(const char *name, __attribute__((unused)) bool gitlink, void *data)
{
    struct lookup *lookup = data;
    lookup->found = lookup->found || path_within(name, lookup->name);
    return !lookup->found && strncmp(name, lookup->name, strlen(lookup->name)) <= 0;
}

bool is_tracked(const char *path)
{
    auto_arena struct arena scratch = {0};
    struct git_repository repository;
    if (strstr(path, "/.git/") ||
        !git_repository_find(&scratch, path_parent(&scratch, path), &repository))
        return false;
    struct lookup lookup = {path_within(path, repository.top)};
    git_index_visit(&repository, look_up, &lookup);
    return lookup.found;
}

struct place *place_of(const struct map *places, const char *path)
{
    auto_buffer struct buffer above = {0};
    buffer_add_text(&above, path);
    struct place *place = map_get(places, path);
    for (char *slash; !place && (slash = strrchr(above.bytes, '/'));) {
        *slash = '\0';
        place = map_get(places, above.bytes);
    }
    return place;
}

/* After the launch, the comparison asks again about the few files that changed. */
bool is_reachable(const struct finds *finds, const char *path, mode_t mode)
{
    const struct scope *scope = finds->scope;
    return ((!mode || finds->moment > LAUNCHING) && is_within(path, &scope->roots)) ||
           is_within(path, &scope->reviewed) || is_exposed_as(scope, path, S_ISLNK(mode));
}

static struct place *add(struct finds *finds, const char *path, enum kind kind, unsigned flags)
{
    struct place *place = map_get(&finds->by_path, path);
    if (!place) {
        place = arena_alloc(finds->arena, sizeof *place);
        *place = (struct place){arena_strdup(finds->arena, path), kind};
        *ARENA_PUSH(finds->arena, finds->places, finds->count) = place;
        map_put(finds->arena, &finds->by_path, place->path, place);
    }
    place->kind = kind > place->kind ? kind : place->kind;
    place->flags |= flags;
    place->files = (struct strings){0};
    return place;
}

static void add_file(struct finds *finds, const char *path, enum kind kind, unsigned flags)
{
    struct place *place = add(finds, path, kind, flags);
    strings_add(finds->arena, &place->files, place->path);
}

/* No mount may stand on what git tracks, unless the user asked for that. */
static void settle_kind(const struct finds *finds, const char *path, enum kind *kind,
                        unsigned *flags)
{
    if (*kind != KIND_PRIVATE)
        return;
    if (finds->scope->strict) {
        *kind = KIND_CHECKED;
        *flags |= *flags & PLACE_COVER || finds->moment == RUNNING ? PLACE_WATCH : 0;
    } else if (finds->moment == PLANNING && (*flags & PLACE_COVER) && is_tracked(path) &&
               path_exists(path)) {
        *kind = KIND_CHECKED;
        *flags &= ~PLACE_COVER;
    }
}

/* What leads to a place is run as much as the place is, but only git's own links get a cover. */
static void add_link(struct finds *finds, const char *link, enum kind kind, unsigned flags)
{
    if (kind == KIND_PRIVATE && !finds->scope->strict && !strstr(link, "/.git/"))
        flags &= ~PLACE_COVER;
    if (kind >= KIND_PRIVATE)
        kind = kind == KIND_PRIVATE ? KIND_CHECKED : KIND_POINTER;
    if (is_reachable(finds, link, S_IFLNK))
        add_file(finds, link, kind, flags);
}

static void find_at_depth(struct finds *finds, const char *base, const char *path, enum kind kind,
                          unsigned flags, unsigned depth);

/* A hook is often a link to a script elsewhere in the project. */
static void add_folder(struct finds *finds, const char *path, enum kind kind, unsigned flags,
                       unsigned depth)
{
    struct place *place = add(finds, path, kind, flags);
    struct strings links = {0};
    if (!list_files(finds->scope, finds->arena, path, &place->files, &links))
        place->flags |= PLACE_PARTIAL;
    if (finds->moment > LAUNCHING || depth >= LINK_DEPTH_MAX)
        return;
    for (size_t i = 0; i < links.count; i++) {
        const char *text = host_link_text(finds->arena, links.items[i]);
        bool beside = text && !strchr(text, '/') && !text_equal(text, "..");
        if (text && !beside && !is_excepted(finds->scope, links.items[i]))
            find_at_depth(finds, path_parent(finds->arena, links.items[i]), text, KIND_CHECKED,
                          PLACE_ABSENT | (flags & PLACE_WATCH ? flags : 0), depth + 1);
    }
}

static void add_real(struct finds *finds, const char *path, enum kind kind, unsigned flags,
                     unsigned depth)
{
    struct stat status;
    bool exists = files_status(finds->scope, path, &status);
    bool locked = !exists && errno == EACCES;
    if ((!exists && !locked && !(flags & PLACE_ABSENT)) ||
        !is_reachable(finds, path, exists ? status.st_mode : 0))
        return;
    settle_kind(finds, path, &kind, &flags);
    if (!exists)
        add(finds, path, kind, flags | (locked ? PLACE_PARTIAL : 0));
    else if (S_ISDIR(status.st_mode))
        add_folder(finds, path, kind, flags, depth);
    else
        add_file(finds, path, kind, flags);
}

static void find_at_depth(struct finds *finds, const char *base, const char *path, enum kind kind,
                          unsigned flags, unsigned depth)
{
    const struct scope *scope = finds->scope;
    struct arena *arena = finds->arena;
    if (scope->exceptions.count > 0 && is_excepted(scope, path_expand(arena, path, base, base)))
        return;
    struct strings links = {0};
    const char *real = link_chain(arena, base, path, &links);
    bool follow = finds->moment <= LAUNCHING || kind < KIND_CHECKED;
    for (size_t i = 0; i < links.count && (follow || i == 0); i++)
        add_link(finds, links.items[i], kind, flags);
    if (!real || (links.count > 0 && !follow))
        return;
    if (!path_within(scope->project, real))
        add_real(finds, real, kind, flags | (links.count > 0 ? PLACE_ABSENT : 0), depth);
    else if (finds->moment <= LAUNCHING && map_add(arena, &finds->tried, ""))
        hutch_say(scope->h, HUTCH_WARNING,
                  "guard: %s is not guarded, as it leads to the whole project; point it at a "
                  "folder of its own",
                  shown(scope, path_expand(arena, path, base, base)));
}

void find_path(struct finds *finds, const char *base, const char *path, enum kind kind,
               unsigned flags)
{
    find_at_depth(finds, base, path, kind, flags, 0);
}

/* Finds the places of a glob below a path. */
static void expand(struct finds *finds, const char *path, const char *glob, enum kind kind,
                   unsigned flags)
{
    struct arena *arena = finds->arena;
    if (!glob_is_pattern(glob) || text_after(glob, "**")) {
        bool whole = !*glob || text_after(glob, "**");
        find_path(finds, "/", whole ? path : path_join(arena, path, glob), kind, flags);
        return;
    }
    const char *name = arena_copy(arena, glob, strcspn(glob, "/"));
    const char *rest = glob + strlen(name) + (glob[strlen(name)] == '/');
    struct strings names = {0};
    if (!glob_is_pattern(name))
        strings_add(arena, &names, name);
    else
        folder_list(arena, path, &names);
    for (size_t i = 0; i < names.count; i++)
        if (fnmatch(name, names.items[i], 0) == 0)
            expand(finds, path_join(arena, path, names.items[i]), rest, kind, flags);
}

static bool is_wanted(const struct finds *finds, const struct pattern *pattern)
{
    if (finds->moment == PLANNING && finds->scope->reviewed.count == 0)
        return pattern->strict || pattern->kind == KIND_PRIVATE;
    return pattern->kind >= KIND_CHECKED || finds->moment == ENDED;
}

static void find_pattern(struct finds *finds, const char *path, const struct pattern *pattern,
                         unsigned flags)
{
    if (pattern->strict && (flags & PLACE_COVER))
        flags |= PLACE_WATCH | PLACE_ABSENT;
    else if (pattern->kind != KIND_PRIVATE)
        flags &= ~PLACE_COVER;
    expand(finds, path, pattern->rest, pattern->kind, flags);
}

void find_site(struct finds *finds, const char *path, unsigned flags)
{
    const struct names *names = &finds->scope->names;
    if (finds->moment == ENDED && !map_add(finds->arena, &finds->tried, path))
        return;
    for (size_t i = 0; i < names->count; i++)
        if (is_wanted(finds, &names->patterns[i]) &&
            pattern_starts(&names->patterns[i], path_name(path)))
            find_pattern(finds, path, &names->patterns[i], flags);
}

/* The search meets what is only listed, so a launch need not ask for each such name. */
void find_top(struct finds *finds, const char *folder, unsigned flags)
{
    const struct names *names = &finds->scope->names;
    const char *first = NULL, *path = NULL;
    struct stat status;
    bool exists = false;
    struct listing listing = {0};
    /* A folder that has not changed has only the names of the launch, and those are sites. */
    listing.whole = finds->moment == ENDED && lstat(folder, &status) == 0 &&
                    !is_fresh(time_of(status.st_ctim), finds->scope->since);
    if (!listing.whole && finds->moment != PLANNING)
        listing_read(&listing, folder);
    for (const struct pattern *at = names->patterns; at < names->patterns + names->count; at++) {
        if (at->kind < KIND_CHECKED || !is_wanted(finds, at))
            continue;
        if (glob_is_pattern(at->first)) {
            expand(finds, folder, at->below, at->kind, flags & ~PLACE_COVER);
            continue;
        }
        if (!text_equal(first, at->first)) {
            first = at->first;
            path = path_join(finds->arena, folder, first);
            exists = listing_may_have(&listing, first) && files_status(finds->scope, path, &status);
            if (exists)
                strings_add(finds->arena, &finds->sites, path);
        }
        if (exists || (at->strict && (flags & PLACE_COVER)))
            find_pattern(finds, path, at, flags);
    }
}
