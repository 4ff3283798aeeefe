#include "project.h"

#include "installations.h"
#include "matches.h"

bool project_has(hutch *h, const char *const *names)
{
    struct stat status;
    for (const char *const *name = names; *name; name++)
        if (lstat(hutch_path(h, *name), &status) == 0)
            return true;
    return false;
}

/* Only the table's own spelling of a root is shown, never the path that the link gives. */
static void follow_environment(hutch *h, struct table *table, const char *name)
{
    struct route route;
    if (route_trace(h, hutch_path(h, name), &route) < 0 || !route_is_program(&route))
        return;
    for (size_t i = 0; i < route.names.count; i++) {
        const char *root = NULL;
        struct toolchain *owner = installations_owner(h, table, LIST(route.names.items[i]), &root);
        if (owner && !owner->off)
            installations_add(h, table, owner, root, CHOSEN_BY_PROJECT);
    }
    if (hutch_access(h, route.real) == HUTCH_HIDDEN)
        hutch_say(h, HUTCH_NOTE,
                  "%s leads to %s, which is in no known installation and is not shown; if it is "
                  "yours, put its folder on PATH",
                  name, route.real);
}

void project_choose(hutch *h, struct table *table)
{
    for (const char *const *name = table->environments; *name; name++)
        follow_environment(h, table, *name);
    for (size_t i = 0; i < table->count; i++) {
        struct toolchain *toolchain = &table->toolchains[i];
        if (toolchain->off || toolchain->root || !project_has(h, toolchain->chosen_by))
            continue;
        const char *root = installations_first_root(h, toolchain);
        if (root)
            installations_add(h, table, toolchain, root, CHOSEN_BY_PROJECT);
    }
}

/* A file that has more than one name and that the sandbox can change, or NULL. */
static const char *find_linked(hutch *h, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        struct strings files = matches_sample(h, hutch_fact(h, "project"), *patterns);
        struct stat status;
        for (size_t i = 0; i < files.count; i++)
            if (lstat(files.items[i], &status) == 0 && S_ISREG(status.st_mode) &&
                status.st_nlink > 1 && hutch_access(h, files.items[i]) == HUTCH_WRITABLE)
                return files.items[i];
    }
    return NULL;
}

void project_check_links(struct memory *memory, const struct table *table)
{
    hutch *h = memory->h;
    const char *project = hutch_fact(h, "project");
    for (size_t i = 0; i < table->count; i++) {
        const struct toolchain *toolchain = &table->toolchains[i];
        const struct json *links = json_get(toolchain->entry, "hard-links");
        if (!links || toolchain->presence == ABSENT)
            continue;
        const char *key = hutch_format(h, "hard links %s %s", toolchain->entry->key, project);
        const char *file =
            memory_get(memory, key, "") ? NULL : find_linked(h, table_list(h, links, "files"));
        if (!file)
            continue;
        const char *below = path_within(file, project), *mend = *table_list(h, links, "mend");
        hutch_say(h, HUTCH_WARNING,
                  "the files in %.*s are hard links to %s's store, so an edit inside changes your "
                  "other projects too; on the host, %s",
                  (int)strcspn(below, "/"), below, toolchain->entry->key,
                  mend ? mend : "install them as copies");
        memory_put(memory, key, "", "warned");
    }
}
