#include "installations.h"

#include "matches.h"

static void mask_secrets(hutch *h, const char *const *patterns, const char *root)
{
    for (const char *const *pattern = patterns; *pattern; pattern++) {
        struct strings found = matches_below(h, root, *pattern);
        for (size_t i = 0; i < found.count; i++) {
            struct route route;
            if (route_follow(h, found.items[i], &route) == 0 &&
                hutch_access(h, route.real) == HUTCH_READABLE)
                hutch_guard(h, route.real, HUTCH_MASK);
        }
    }
}

/* Shows some parts of a folder, or with NULL all of it, and masks its secrets. */
static void show_parts(hutch *h, struct table *table, const char *root, const char *const *parts,
                       const char *const *secrets)
{
    if (!parts)
        route_show(h, root);
    for (; parts && *parts; parts++)
        route_show(h, path_join(hutch_arena(h), root, *parts));
    mask_secrets(h, secrets, root);
    strings_add(hutch_arena(h), &table->shown, root);
}

/* A variable can name a folder such as ~/.local, which holds far more than one toolchain. But a
 * version manager's usual folder may well hold what another's variable names, as GEM_HOME does. */
static bool is_shared(const struct table *table, const struct toolchain *owner, const char *root)
{
    bool usual = list_has(owner->roots.items, root) && !list_has(owner->named.items, root);
    for (size_t i = 0; i < table->count; i++) {
        const struct toolchain *other = &table->toolchains[i];
        bool has_private_parts = other->partial && !usual;
        for (const char *const *place = strings_list(&other->roots); *place; place++)
            if (path_within(*place, root) && !text_equal(*place, root) &&
                (has_private_parts || !list_has(other->named.items, *place)))
                return true;
    }
    return false;
}

/* A path's last name may be a pattern. */
static void show_also(hutch *h, const struct toolchain *toolchain)
{
    struct strings also = table_paths(h, toolchain, "also");
    for (size_t i = 0; i < also.count; i++) {
        const char *path = also.items[i], *name = path_name(path);
        struct strings found = {0};
        if (strchr(name, '*'))
            found = matches_below(h, path_parent(hutch_arena(h), path), name);
        else
            route_show(h, path);
        for (size_t n = 0; n < found.count; n++)
            route_show(h, found.items[n]);
    }
}

void installations_add(hutch *h, struct table *table, struct toolchain *toolchain, const char *root,
                       enum presence presence)
{
    table_open(h, toolchain);
    bool before = table_plan_for_user(h, table, table->for_user || !toolchain->packed);
    if (root && !list_has(toolchain->found.items, root)) {
        strings_add(hutch_arena(h), &toolchain->found, root);
        toolchain->root = toolchain->found.items[0];
        bool whole = !toolchain->partial && !is_shared(table, toolchain, root);
        show_parts(h, table, root, whole ? NULL : table_list(h, toolchain->entry, "show"),
                   table_list(h, toolchain->entry, "secrets"));
    }
    if (toolchain->presence == ABSENT)
        show_also(h, toolchain);
    if (presence > toolchain->presence)
        toolchain->presence = presence;
    table_plan_for_user(h, table, before);
}

const char *installations_first_root(hutch *h, const struct toolchain *toolchain)
{
    const char *const *root = strings_list(&toolchain->roots);
    while (*root && (!path_is_folder(*root) || route_holds_home(h, *root)))
        root++;
    return *root;
}

static bool holds_one(const char *folder, const char *const *names)
{
    for (; *names; names++)
        if (path_within(*names, folder))
            return true;
    return false;
}

struct toolchain *installations_owner(hutch *h, const struct table *table, const char *const *names,
                                      const char **root)
{
    struct toolchain *found = NULL;
    for (size_t i = 0; i < table->count; i++) {
        for (const char *const *place = strings_list(&table->toolchains[i].roots); *place;
             place++) {
            if (!holds_one(*place, names) || route_holds_home(h, *place))
                continue;
            /* An environment within its manager's own folder is a part of that. */
            bool nested = found && found == &table->toolchains[i] && !found->partial &&
                          (path_within(*place, *root) || path_within(*root, *place));
            if (!found || (strlen(*place) > strlen(*root)) != nested) {
                found = &table->toolchains[i];
                *root = *place;
            }
        }
    }
    return found;
}

bool installations_is_broad(hutch *h, const struct table *table, const struct route *route)
{
    for (size_t i = 0; i < table->count; i++)
        for (size_t n = 0; n < route->names.count; n++)
            if (holds_one(route->names.items[n], strings_list(&table->toolchains[i].roots)))
                return true;
    return route_holds_home(h, route->real);
}

static bool has_one(hutch *h, const char *folder, const char *const *names)
{
    while (*names && !path_exists(path_join(hutch_arena(h), folder, *names)))
        names++;
    return *names;
}

void installations_mask_prefix(hutch *h, const struct table *table, const char *prefix)
{
    mask_secrets(h, table->prefix_secrets, prefix);
}

/* In a folder named .local, which a repository of dotfiles has too, "share" holds personal data. */
void installations_show_prefix(hutch *h, struct table *table, const char *prefix)
{
    struct route route;
    if (text_equal(path_name(prefix), ".local") || list_has(table->shown.items, prefix) ||
        route_follow(h, prefix, &route) < 0 || route_holds_home(h, route.real))
        return;
    for (size_t i = 0; i < table->count; i++) {
        struct toolchain *toolchain = &table->toolchains[i];
        if (!toolchain->off && has_one(h, prefix, toolchain->marks)) {
            installations_add(h, table, toolchain, prefix, INSTALLED);
            return;
        }
    }
    if (installations_is_broad(h, table, &route))
        return;
    bool before = table_plan_for_user(h, table, table->for_user || json_get(table->own, "prefix"));
    bool whole = has_one(h, prefix, table->prefix_marks);
    show_parts(h, table, prefix, whole ? NULL : table->prefix_parts, table->prefix_secrets);
    table_plan_for_user(h, table, before);
}

/* The sandbox has folders of its own here, which a whole one of the host's must not replace. */
static bool holds_scratch(const char *path)
{
    return holds_one(path, LIST("/tmp", "/var/tmp", "/mnt", "/media", "/srv")) ||
           path_within(path, "/run") || path_within(path, "/dev") || path_within(path, "/proc");
}

bool installations_show_data(hutch *h, const struct table *table, const char *path)
{
    struct route route;
    return route_follow(h, path, &route) == 0 && !holds_scratch(route.real) &&
           !installations_is_broad(h, table, &route) && route_show_followed(h, &route);
}
