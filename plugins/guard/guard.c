/* Keeps the sandbox from leaving anything that the host's git or an agent would run later. */
#include "guard.h"

enum { PRESET_MAX = 64 * 1024 };

static int32_t guard_preset(struct guard *guard, const char *file)
{
    /* Fresh pages for each preset cost more than its parsing. hutch_read_json words any error. */
    auto_arena struct arena scratch = {0};
    struct json_error error = {0};
    char *text = NULL;
    size_t size = 0;
    struct json *preset = file_read(&scratch, file, 0, PRESET_MAX, &text, &size) == 0
                              ? json_parse(&scratch, text, size, &error)
                              : NULL;
    int32_t result = preset ? 0 : hutch_read_json(guard->h, file, &preset);
    JSON_EACH (item, json_get(json_get(preset, "guard"), "project")) {
        const char *name = json_string(item);
        if (!name || !*name || name[0] == '/' || text_after(name, ".."))
            return hutch_fail(guard->h, "%s:%u:%u: give a path within the project", file,
                              item->place.line, item->place.column);
        protect(guard, guard->project, name, PINNED, ABSENT);
    }
    return result;
}

/* Any agent may be started in the project later, so all presets count, whatever runs now. */
static int32_t guard_presets(struct guard *guard, const char *fact)
{
    struct arena *arena = guard->arena;
    const char *folder = path_join(arena, path_parent(arena, hutch_fact(guard->h, fact)), "agents");
    struct strings names = {0};
    folder_list(arena, folder, &names);
    int32_t result = 0;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (text_ends(names.items[i], ".json") && names.items[i][0] != '.')
            result = guard_preset(guard, path_join(arena, folder, names.items[i]));
    return result;
}

static int32_t plan(hutch *h)
{
    struct guard *guard = h->data = arena_alloc(hutch_arena(h), sizeof *guard);
    *guard = (struct guard){h, hutch_arena(h), hutch_fact(h, "project"), .inotify = -1};
    protect_read_options(guard);
    layout_guard(guard);
    for (const char *const *path = hutch_option(h, "guard-path"); *path; path++)
        protect(guard, "/", hutch_path(h, *path), PINNED, ABSENT);
    int32_t result = guard_presets(guard, "data");
    return result < 0 ? result : guard_presets(guard, "config");
}

static int32_t prepare(hutch *h)
{
    struct guard *guard = h->data;
    clock_gettime(CLOCK_REALTIME_COARSE, &guard->started);
    guard->started_ms = milliseconds_now();
    return guard->nested ? copies_keep(guard) : 0;
}

static void check(struct guard *guard, const struct entry *entry)
{
    auto_arena struct arena scratch = {0};
    struct stat status;
    if (entry->role == ABSENT)
        protect_clear(guard, entry->path);
    else if (entry->role == TOP && aside_find(guard, entry->path, &status))
        inspect_top(guard, path_parent(&scratch, entry->path));
    else if (guard->finishing &&
             (entry->role == GIT_FOLDER || (entry->role == FOREIGN && guard->nested)))
        inspect_folder(guard, entry->path, entry->role == GIT_FOLDER);
    else if (!guard->finishing && entry->role == IN_FOLDER)
        inspect_folder(guard, path_parent(&scratch, entry->path), true);
    else if (!guard->finishing && entry->role == INDEX && lstat(entry->path, &status) == 0 &&
             is_fresh(guard, &status))
        inspect_index(guard, entry->text, 0);
}

static int32_t appeared(hutch *h, const char *path)
{
    struct guard *guard = h->data;
    guard->ran = true;
    for (size_t i = 0; i < guard->entry_count; i++)
        if (text_equal(path, guard->entries[i].path))
            check(guard, &guard->entries[i]);
    return guard->failed ? -ECANCELED : 0;
}

static int32_t finish(hutch *h)
{
    struct guard *guard = h->data;
    /* An event hook would tell as well, at the price of the whole plan as JSON. */
    auto_close int root = hutch_open_inside(h, "/");
    guard->ran = root != -ENOENT;
    if (!guard->ran)
        return 0;
    guard->finishing = true;
    copies_restore(guard);
    for (size_t i = 0; i < guard->entry_count; i++)
        if (guard->entries[i].role == SHADOWED)
            settings_carry_back(guard, &guard->entries[i]);
    for (size_t i = 0; i < guard->entry_count; i++)
        check(guard, &guard->entries[i]);
    search_project(guard);
    notices_report(guard);
    aside_sum_up(guard);
    return guard->failed ? -ECANCELED : 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .appeared = appeared, .finish = finish)
