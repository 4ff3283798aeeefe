#include "programs.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

#include "helpers/glob.h"
#include "route.h"

enum { LINKS_PER_FOLDER_MAX = 512 };

static void mask_matches(hutch *h, const char *root, const char *pattern)
{
    const char *quoted = path_join(hutch_arena(h), glob_quote(hutch_arena(h), root), pattern);
    glob_t found = {0};
    glob(quoted, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct route route;
        if (route_follow(h, found.gl_pathv[i], &route) == 0 &&
            hutch_access(h, route.real) == HUTCH_READABLE)
            hutch_guard(h, route.real, HUTCH_MASK);
    }
    globfree(&found);
}

/* Shows the parts of a folder that an entry lists, or all of it, and masks its secrets. */
static void show_parts(hutch *h, const struct json *entry, const char *root, bool whole)
{
    if (whole)
        route_show(h, root);
    for (const char *const *part = table_list(h, entry, "show"); !whole && *part; part++)
        route_show(h, path_join(hutch_arena(h), root, *part));
    for (const char *const *secret = table_list(h, entry, "secrets"); *secret; secret++)
        mask_matches(h, root, *secret);
}

static bool is_whole(const struct toolchain *toolchain)
{
    return !json_get(toolchain->entry, "show");
}

/* A variable can name a folder such as ~/.local, which holds far more than one toolchain. */
static bool is_shared(const struct table *table, const char *root)
{
    for (size_t i = 0; i < table->count; i++)
        for (const char *const *other = strings_list(&table->toolchains[i].roots); *other; other++)
            if (path_within(*other, root) && !text_equal(*other, root))
                return true;
    return false;
}

/* `root` may be NULL. */
static void install(hutch *h, const struct table *table, struct toolchain *toolchain,
                    const char *root)
{
    if (root && !text_equal(root, toolchain->root))
        show_parts(h, toolchain->entry, root, is_whole(toolchain) && !is_shared(table, root));
    toolchain->root = root ? root : toolchain->root;
    if (toolchain->installed)
        return;
    toolchain->installed = true;
    struct strings also = table_paths(h, toolchain->entry, "also");
    for (size_t i = 0; i < also.count; i++)
        route_show(h, also.items[i]);
}

/* The toolchain with the deepest root that holds one of the names, or NULL. */
static struct toolchain *owner(hutch *h, const struct table *table, const char *const *names,
                               const char **root)
{
    struct toolchain *found = NULL;
    for (size_t i = 0; i < table->count; i++) {
        for (const char *const *place = strings_list(&table->toolchains[i].roots); *place;
             place++) {
            bool holds = false;
            for (const char *const *name = names; *name; name++)
                holds = holds || path_within(*name, *place);
            if (holds && (!found || strlen(*place) > strlen(*root)) &&
                !route_holds_home(h, *place)) {
                found = &table->toolchains[i];
                *root = *place;
            }
        }
    }
    return found;
}

/* Such a folder, shown whole, would bring a toolchain's credentials along. */
static bool holds_a_root(hutch *h, const struct table *table, const struct route *route)
{
    for (size_t i = 0; i < table->count; i++)
        for (const char *const *root = strings_list(&table->toolchains[i].roots); *root; root++)
            for (size_t n = 0; n < route->names.count; n++)
                if (path_within(*root, route->names.items[n]))
                    return true;
    return route_holds_home(h, route->real);
}

/* A program in PREFIX/bin usually needs PREFIX/lib and the like. In a folder named .local, which a
 * repository of dotfiles has too, "share" holds personal data. */
static void show_prefix(hutch *h, const struct table *table, const char *folder)
{
    const char *prefix = path_parent(hutch_arena(h), folder);
    struct route route;
    if (!text_equal(path_name(folder), "bin") || text_equal(path_name(prefix), ".local") ||
        route_follow(h, prefix, &route) < 0 || holds_a_root(h, table, &route))
        return;
    bool whole = false;
    for (const char *const *sign = table_list(h, table->prefix, "whole"); *sign; sign++)
        whole = whole || path_exists(path_join(hutch_arena(h), prefix, *sign));
    show_parts(h, table->prefix, prefix, whole);
}

/* Shows the toolchain that a route leads through. Returns it, or NULL. */
static const struct toolchain *show_owner(hutch *h, const struct table *table,
                                          const struct route *route)
{
    const char *root = NULL;
    struct toolchain *toolchain = owner(h, table, route->names.items, &root);
    if (toolchain && !toolchain->off) {
        install(h, table, toolchain, root);
        toolchain->on_path = true;
    }
    return toolchain;
}

/* Only a program is followed: a link to a key or to a folder stays dangling inside. */
static void show_link(hutch *h, const struct table *table, const char *link)
{
    struct route route;
    if (route_follow(h, link, &route) < 0 || !S_ISREG(route.mode) || !(route.mode & 0111))
        return;
    const struct toolchain *toolchain = show_owner(h, table, &route);
    if (toolchain && toolchain->off)
        return;
    const char *folder = path_parent(hutch_arena(h), route.real);
    if (hutch_access(h, folder) != HUTCH_HIDDEN)
        route_link(h, &route);
    else if (hutch_expose(h, link, HUTCH_OPTIONAL) == 0)
        show_prefix(h, table, folder);
}

static void show_links(hutch *h, const struct table *table, const char *folder)
{
    auto_closedir DIR *listing = opendir(folder);
    size_t followed = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
            continue;
        char body[PATH_MAX];
        ssize_t length = readlinkat(dirfd(listing), entry->d_name, body, sizeof body);
        if (length <= 0 || !memchr(body, '/', (size_t)length))
            continue;
        if (++followed > LINKS_PER_FOLDER_MAX) {
            hutch_say(h, HUTCH_WARNING,
                      "%s has more than %d links; show where the others lead with --map", folder,
                      LINKS_PER_FOLDER_MAX);
            return;
        }
        show_link(h, table, path_join(hutch_arena(h), folder, entry->d_name));
    }
}

static bool is_personal(hutch *h, const struct table *table, const char *entry)
{
    const char *const places[] = {hutch_fact(h, "home"), hutch_getenv("HOME"),
                                  hutch_getenv("XDG_RUNTIME_DIR")};
    for (size_t i = 0; i < COUNT(places); i++)
        if (places[i] && path_within(entry, places[i]))
            return true;
    const char *root = NULL;
    return owner(h, table, LIST(entry), &root);
}

/* Returns whether the folder can be read inside. */
static bool show_folder(hutch *h, const struct table *table, const struct route *route)
{
    const struct toolchain *toolchain = show_owner(h, table, route);
    if (toolchain && toolchain->off)
        return false;
    if (hutch_access(h, route->real) != HUTCH_HIDDEN) {
        route_link(h, route);
    } else if (holds_a_root(h, table, route) || !route_show(h, route->names.items[0])) {
        hutch_say(h, HUTCH_DETAIL, "%s is on PATH, but may not be shown", route->real);
        return false;
    } else {
        show_prefix(h, table, route->real);
    }
    /* The links of a toolchain that shows whole stay within it, and may be thousands. */
    if (!toolchain || !is_whole(toolchain))
        show_links(h, table, route->real);
    return true;
}

/* Returns whether an entry of PATH can be read, and not changed, inside. */
static bool show_entry(hutch *h, const struct table *table, const char *entry)
{
    if (entry[0] != '/' || path_within(entry, hutch_fact(h, "project")))
        return false;
    struct route route;
    if (is_personal(h, table, entry))
        return route_follow(h, entry, &route) == 0 && S_ISDIR(route.mode) &&
               show_folder(h, table, &route);
    /* Under WSL, PATH has dozens of Windows folders, and each is slow to look at. */
    return !text_after(entry, "/mnt/") && hutch_access(h, entry) == HUTCH_READABLE;
}

const char *programs_find(hutch *h, const struct strings *folders, const char *name)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = path_join(hutch_arena(h), folders->items[i], name);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static void install_if_found(hutch *h, const struct table *table, struct toolchain *toolchain,
                             const struct strings *folders)
{
    const char *const *program = table_list(h, toolchain->entry, "programs");
    while (*program && !programs_find(h, folders, *program))
        program++;
    if (!*program)
        return;
    const char *const *root = strings_list(&toolchain->roots);
    while (*root && (!path_is_folder(*root) || route_holds_home(h, *root)))
        root++;
    install(h, table, toolchain, *root);
}

struct strings programs_show(hutch *h, struct table *table)
{
    struct arena *arena = hutch_arena(h);
    struct strings entries = text_split(arena, getenv("PATH"), ":"), folders = {0};
    struct stat *seen = arena_alloc(arena, entries.count * sizeof *seen);
    for (size_t i = 0; i < entries.count; i++) {
        struct stat *status = &seen[folders.count];
        if (!show_entry(h, table, entries.items[i]) || stat(entries.items[i], status) < 0)
            continue;
        const struct stat *twin = seen;
        while (twin->st_ino != status->st_ino || twin->st_dev != status->st_dev)
            twin++;
        if (twin == status)
            strings_add(arena, &folders, entries.items[i]);
    }
    for (size_t i = 0; i < table->count; i++)
        if (!table->toolchains[i].installed && !table->toolchains[i].off)
            install_if_found(h, table, &table->toolchains[i], &folders);
    return folders;
}
