#include "lookup.h"

#include <time.h>

#include "helpers/links.h"
#include "matches.h"

/* A folder that changed this lately could change again without a new time. */
enum { SETTLED_SECONDS = 2 };

struct path_folder {
    const char *path;
    struct stat status;
    struct strings names; /* the wanted ones that it has */
};

void lookup_init(struct lookup *lookup, struct memory *memory, const struct table *table)
{
    struct arena *arena = hutch_arena(memory->h);
    *lookup = (struct lookup){memory, table};
    strings_add(arena, &lookup->wanted, "npm");
    for (size_t i = 0; i < table->count; i++)
        for (const char *const *name = table->toolchains[i].programs; *name; name++)
            if (!list_has(lookup->wanted.items, *name))
                strings_add(arena, &lookup->wanted, *name);
    for (size_t i = 0; i < lookup->wanted.count; i++)
        lookup->wanted_hash += text_hash(lookup->wanted.items[i]);
}

static const char *names_in(const struct lookup *lookup, const char *folder)
{
    struct arena *arena = hutch_arena(lookup->memory->h);
    struct strings found = {0};
    for (size_t i = 0; i < lookup->wanted.count; i++) {
        const char *name = lookup->wanted.items[i];
        struct stat status;
        if (strchr(name, '/') || lstat(path_join(arena, folder, name), &status) == 0)
            strings_add(arena, &found, name);
    }
    return text_join(arena, strings_list(&found), "\n");
}

bool lookup_has(const struct lookup *lookup, const struct stat *folder)
{
    for (size_t i = 0; i < lookup->count; i++)
        if (lookup->folders[i].status.st_ino == folder->st_ino &&
            lookup->folders[i].status.st_dev == folder->st_dev)
            return true;
    return false;
}

void lookup_add(struct lookup *lookup, const char *folder, const struct stat *status)
{
    hutch *h = lookup->memory->h;
    if (lookup_has(lookup, status))
        return;
    const char *key = hutch_format(h, "programs %jx %jx %jx", (uintmax_t)status->st_dev,
                                   (uintmax_t)status->st_ino, (uintmax_t)lookup->wanted_hash);
    const char *stamp = stamp_of_status(h, status), *names = memory_get(lookup->memory, key, stamp);
    if (!names) {
        bool settled = time(NULL) - status->st_ctime >= SETTLED_SECONDS;
        names = names_in(lookup, folder);
        if (settled)
            memory_put(lookup->memory, key, stamp, names);
    }
    *ARENA_PUSH(hutch_arena(h), lookup->folders, lookup->count) =
        (struct path_folder){folder, *status, text_split(hutch_arena(h), names, "\n")};
}

const char *lookup_find(const struct lookup *lookup, const char *name, const char *after)
{
    for (size_t i = 0; i < lookup->count; i++) {
        if (!list_has(lookup->folders[i].names.items, name))
            continue;
        const char *path = path_join(hutch_arena(lookup->memory->h), lookup->folders[i].path, name);
        if (after)
            after = text_equal(after, path) ? NULL : after;
        else if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

/* Shims lie in a folder at the top of their manager's root, and real programs deeper. */
static const struct toolchain *manager_of(const struct table *table, const char *program)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct toolchain *manager = &table->toolchains[i];
        const char *below = manager->root ? path_within(program, manager->root) : NULL;
        if (below && strchr(below, '/') == strrchr(below, '/') &&
            json_get(manager->entry, "behind-shims"))
            return manager;
    }
    return NULL;
}

bool lookup_is_shim(const struct lookup *lookup, const char *program)
{
    return manager_of(lookup->table, program);
}

static const char *behind_shim(const struct lookup *lookup, const char *program)
{
    hutch *h = lookup->memory->h;
    const struct toolchain *manager = manager_of(lookup->table, program);
    if (!manager)
        return program;
    for (const char *const *folder = table_list(h, manager->entry, "behind-shims"); *folder;
         folder++) {
        const char *pattern = path_join(hutch_arena(h), *folder, path_name(program));
        struct strings found = matches_below(h, manager->root, pattern);
        if (found.count > 0)
            return found.items[found.count - 1];
    }
    return program;
}

const char *lookup_real(const struct lookup *lookup, const char *program)
{
    struct arena *arena = hutch_arena(lookup->memory->h);
    program = behind_shim(lookup, program);
    /* Taking the usual one link here spares a look at each name of the path. */
    const char *text = host_link_text(arena, program);
    if (text)
        program = text[0] == '/' ? text : path_join(arena, path_parent(arena, program), text);
    return host_resolve(arena, program, NULL);
}
