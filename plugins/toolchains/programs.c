#include "programs.h"

#include <fcntl.h>
#include <limits.h>

#include "installations.h"

enum { LINKS_PER_FOLDER_MAX = 512 };

/* A program in PREFIX/bin usually needs PREFIX/lib and the like. */
static void show_prefix_of(hutch *h, struct table *table, const char *folder)
{
    if (list_has(LIST("bin", "sbin", "condabin"), path_name(folder)))
        installations_show_prefix(h, table, path_parent(hutch_arena(h), folder));
}

/* Shows the toolchain that a route leads through. Returns it, or NULL. */
static struct toolchain *show_owner(hutch *h, struct table *table, const struct route *route)
{
    const char *root = NULL;
    struct toolchain *toolchain = installations_owner(h, table, route->names.items, &root);
    if (toolchain && !toolchain->off) {
        installations_add(h, table, toolchain, root, INSTALLED);
        toolchain->on_path = true;
    }
    return toolchain;
}

static void show_program(hutch *h, struct table *table, const struct route *route)
{
    const struct toolchain *toolchain = show_owner(h, table, route);
    if (toolchain && toolchain->off)
        return;
    const char *folder = path_parent(hutch_arena(h), route->real);
    if (hutch_access(h, folder) != HUTCH_HIDDEN)
        route_link(h, route);
    else if (hutch_expose(h, route->names.items[0], HUTCH_OPTIONAL) == 0)
        show_prefix_of(h, table, folder);
}

/* Only a program is followed: a link to a key or to a folder stays dangling inside. */
static void show_link(hutch *h, struct table *table, const char *link)
{
    struct route route;
    if (route_follow(h, link, &route) == 0 && route_is_program(&route))
        show_program(h, table, &route);
}

static void show_links(hutch *h, struct table *table, const char *folder)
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
    return installations_owner(h, table, LIST(entry), &root);
}

/* Returns whether the folder can be read inside. */
static bool show_folder(hutch *h, struct table *table, const struct route *route)
{
    const struct toolchain *toolchain = show_owner(h, table, route);
    if (toolchain && toolchain->off)
        return false;
    if (hutch_access(h, route->real) != HUTCH_HIDDEN) {
        route_link(h, route);
    } else {
        show_prefix_of(h, table, route->real);
        if (installations_is_broad(h, table, route) || !route_show_followed(h, route)) {
            hutch_say(h, HUTCH_DETAIL, "%s is on PATH, but may not be shown", route->real);
            return false;
        }
    }
    /* The links of a toolchain that shows whole stay within it, and may be thousands. */
    if (!toolchain || toolchain->partial)
        show_links(h, table, route->real);
    return true;
}

/* Gives `lookup` an entry of PATH if it can be read, and not changed, inside. */
static void show_entry(hutch *h, struct table *table, const char *entry, struct lookup *lookup)
{
    if (entry[0] != '/' || path_within(entry, hutch_fact(h, "project")))
        return;
    struct route route;
    if (is_personal(h, table, entry)) {
        if (route_follow(h, entry, &route) == 0 && S_ISDIR(route.status.st_mode) &&
            show_folder(h, table, &route))
            lookup_add(lookup, entry, &route.status);
        return;
    }
    /* Under WSL, PATH has dozens of Windows folders, and each is slow to look at. */
    if (!text_after(entry, "/mnt/") && stat(entry, &route.status) == 0 &&
        !lookup_has(lookup, &route.status) && hutch_access(h, entry) == HUTCH_READABLE)
        lookup_add(lookup, entry, &route.status);
}

static void install_if_found(hutch *h, struct table *table, struct toolchain *toolchain,
                             const struct lookup *lookup)
{
    for (const char *const *root = strings_list(&toolchain->named); *root; root++)
        if (!list_has(toolchain->found.items, *root) && path_is_folder(*root) &&
            !route_holds_home(h, *root))
            installations_add(h, table, toolchain, *root, INSTALLED);
    for (const char *const *name = toolchain->programs; *name && !toolchain->program; name++)
        toolchain->program = lookup_find(lookup, *name, NULL);
    if (toolchain->program && toolchain->presence != INSTALLED)
        installations_add(h, table, toolchain, installations_first_root(h, toolchain), INSTALLED);
}

void programs_show(hutch *h, struct table *table, struct lookup *lookup)
{
    struct strings entries = text_split(hutch_arena(h), getenv("PATH"), ":"), done = {0};
    for (size_t i = 0; i < entries.count; i++) {
        if (!list_has(done.items, entries.items[i]))
            show_entry(h, table, entries.items[i], lookup);
        strings_add(hutch_arena(h), &done, entries.items[i]);
    }
    for (size_t i = 0; i < table->count; i++)
        if (!table->toolchains[i].off)
            install_if_found(h, table, &table->toolchains[i], lookup);
}

/* The prefix of PREFIX/lib, PREFIX/lib/pkgconfig and the like, or NULL. */
static const char *prefix_of_part(hutch *h, const char *folder)
{
    if (text_equal(path_name(folder), "pkgconfig"))
        folder = path_parent(hutch_arena(h), folder);
    return list_has(LIST("lib", "lib64", "include", "share"), path_name(folder))
               ? path_parent(hutch_arena(h), folder)
               : NULL;
}

void programs_show_named(hutch *h, struct table *table, const char *path)
{
    struct route route;
    if (!is_personal(h, table, path) || route_follow(h, path, &route) < 0)
        return;
    if (route_is_program(&route)) {
        show_program(h, table, &route);
        return;
    }
    const char *root = NULL, *prefix = prefix_of_part(h, route.real);
    struct toolchain *owner = installations_owner(h, table, route.names.items, &root);
    if (owner && owner->off)
        return;
    if (owner)
        installations_add(h, table, owner, root, INSTALLED);
    if (prefix && hutch_access(h, route.real) == HUTCH_HIDDEN)
        installations_show_prefix(h, table, prefix);
    if (hutch_access(h, route.real) != HUTCH_HIDDEN) {
        route_link(h, &route);
    } else if (installations_show_data(h, table, path)) {
        installations_mask_prefix(h, table, path);
        hutch_share(h, "users-folders", route.real);
        strings_add(hutch_arena(h), &table->shown, path);
    }
}
