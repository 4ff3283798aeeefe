#include "variables.h"

#include "helpers/glob.h"
#include "programs.h"

static void follow(hutch *h, struct table *table, const char *name, const char *value)
{
    struct strings paths = text_split(hutch_arena(h), value, ":"), kept = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (path[0] == '/') {
            /* Java takes a last "*" for all the archives of a folder. */
            path = text_ends(path, "/*") ? path_parent(hutch_arena(h), path) : path;
            programs_show_named(h, table, path_clean(hutch_arena(h), path));
        }
        if (path[0] != '/' || hutch_access(h, path) != HUTCH_HIDDEN)
            strings_add(hutch_arena(h), &kept, paths.items[i]);
    }
    if (kept.count > 0)
        hutch_setenv(h, name,
                     kept.count == paths.count ? value : text_join(hutch_arena(h), kept.items, ":"),
                     0);
}

void variables_follow(hutch *h, struct table *table)
{
    for (const char *const *name = table->paths; *name; name++)
        if (hutch_getenv(*name))
            follow(h, table, *name, hutch_getenv(*name));
}

static bool is_installed(hutch *h, const struct table *table, const char *path)
{
    for (size_t i = 0; i < table->shown.count; i++)
        if (path_within(path, table->shown.items[i]))
            return hutch_access(h, path) != HUTCH_HIDDEN && path_exists(path);
    return false;
}

static bool is_kept_out(const struct table *table, const char *name)
{
    for (const char *const *pattern = table->kept_out; *pattern; pattern++)
        if (glob_match(*pattern, name))
            return true;
    return list_has(table->paths, name);
}

void variables_pass_installed(hutch *h, const struct table *table)
{
    for (char **entry = environ; *entry && table->shown.count > 0; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || equals == *entry || equals[1] != '/')
            continue;
        const char *name = arena_copy(hutch_arena(h), *entry, (size_t)(equals - *entry));
        if (is_kept_out(table, name))
            continue;
        struct strings paths = text_split(hutch_arena(h), equals + 1, ":");
        size_t good = 0;
        while (good < paths.count && is_installed(h, table, paths.items[good]))
            good++;
        if (good == paths.count)
            hutch_setenv(h, name, equals + 1, 0);
    }
}
