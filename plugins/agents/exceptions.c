#include "exceptions.h"

#include <fcntl.h>

#include "disk.h"
#include "helpers/glob.h"
#include "options.h"

static void plan_file(struct exceptions *exceptions, const struct folders *folders,
                      const char *path)
{
    hutch *h = folders->store->editor.h;
    struct settings file = {.store = folders->store,
                            .inside = path,
                            .host = path_real(hutch_arena(h), path),
                            .covered = folders_private(folders, path)};
    int32_t access = file.covered ? HUTCH_HIDDEN : hutch_access(h, file.host);
    if (access >= HUTCH_COPY)
        return;
    file.covered = access == HUTCH_READABLE ? file.host : file.covered;
    settings_plan(h, &file);
    *ARENA_PUSH(hutch_arena(h), exceptions->files, exceptions->file_count) = file;
}

static void plan_path(struct exceptions *exceptions, struct folders *folders, const char *path,
                      bool is_file)
{
    hutch *h = folders->store->editor.h;
    for (size_t i = 0; i < exceptions->paths.count; i++)
        if (path_within(path, exceptions->paths.items[i]))
            return;
    if (!guard_excepts(h, path) || store_hides(folders->store, path) ||
        (!is_file && !path_exists(path)))
        return;
    strings_add(hutch_arena(h), &exceptions->paths, path);
    bool is_folder = path_is_folder(path);
    if (!folders_have_room(folders, path, is_folder))
        return;
    if (is_folder)
        hutch_bind(h, path, NULL, HUTCH_WRITE);
    else
        plan_file(exceptions, folders, path);
}

/* The longest start of a pattern that is a plain path. */
static const char *plain_start(struct arena *arena, const char *pattern)
{
    while (glob_is_pattern(pattern))
        pattern = path_parent(arena, pattern);
    return pattern;
}

static void plan_names_in(struct exceptions *exceptions, struct folders *folders,
                          const char *folder)
{
    struct arena *arena = folders->store->editor.arena;
    struct strings names = {0};
    folder_list(arena, folder, &names);
    for (size_t i = 0; i < names.count; i++)
        plan_path(exceptions, folders, path_join(arena, folder, names.items[i]), false);
}

void exceptions_plan(struct exceptions *exceptions, const struct preset *preset,
                     struct folders *folders)
{
    hutch *h = folders->store->editor.h;
    const char *const *patterns = guard_exceptions(h);
    if (!*patterns)
        return;
    for (size_t i = 0; i < folders->count; i++)
        plan_names_in(exceptions, folders, folders->items[i].host);
    for (; *patterns; patterns++) {
        const char *start = plain_start(hutch_arena(h), *patterns);
        if (!folders_private(folders, start))
            continue;
        plan_path(exceptions, folders, start, false);
        plan_names_in(exceptions, folders, start);
        strings_add(hutch_arena(h), &exceptions->absent, start);
    }
    for (const char *const *key = LIST("settings", "logins"); *key; key++)
        JSON_EACH (rules, json_get(preset->root, *key))
            plan_path(exceptions, folders, preset_path(h, preset, rules->key), true);
}

int32_t exceptions_prepare(const struct exceptions *exceptions, hutch *h)
{
    for (size_t i = 0; i < exceptions->file_count; i++)
        if (settings_prepare(h, &exceptions->files[i]) < 0)
            return -EIO;
    return 0;
}

static bool is_new(const struct exceptions *exceptions, const struct mirror *mirror,
                   const char *path, struct timespec launch)
{
    for (size_t i = 0; i < exceptions->paths.count; i++)
        if (path_within(path, exceptions->paths.items[i]))
            return false;
    struct stat status;
    return guard_excepts(mirror->store->editor.h, path) &&
           lstat(folders_private(mirror->folders, path), &status) == 0 &&
           disk_changed_since(&status, launch);
}

void exceptions_finish(const struct exceptions *exceptions, struct mirror *mirror,
                       struct timespec launch)
{
    for (size_t i = 0; i < exceptions->file_count; i++)
        settings_finish(mirror->store->editor.h, &exceptions->files[i]);
    for (size_t i = 0; i < exceptions->absent.count; i++) {
        struct files files = mirror_private_files(mirror, exceptions->absent.items[i]);
        for (const struct file *at = files.items; at != files.items + files.count; at++)
            if (mirror_differs(mirror, *at) && is_new(exceptions, mirror, at->path, launch))
                mirror_out(mirror, at->path, true);
    }
}
