#include "shared.h"

#include <limits.h>

#include "helpers/glob.h"
#include "options.h"

/* One name in the state. */
struct entry {
    const char *inside; /* as the agent spells it */
    const char *host;   /* with the links among its parents resolved */
    const char *link;   /* what it points to, if it is a link */
};

static struct entry entry_at(hutch *h, const char *inside)
{
    struct arena *arena = hutch_arena(h);
    const char *parent = path_real(arena, path_parent(arena, inside));
    struct entry entry = {inside, path_join(arena, parent, path_name(inside)), NULL};
    char text[PATH_MAX];
    ssize_t length = readlink(entry.host, text, sizeof text);
    if (length > 0)
        entry.link = arena_copy(arena, text, (size_t)length);
    return entry;
}

/* What the sandbox can do to the name itself, wherever a link there leads. */
static int32_t entry_access(hutch *h, const struct entry *entry)
{
    return hutch_access(h, entry->link ? path_parent(hutch_arena(h), entry->host) : entry->host);
}

static bool is_guarded(hutch *h, const struct entry *entry)
{
    return !guard_excepts(h, entry->inside) && !guard_excepts(h, entry->host);
}

static void guard_path(hutch *h, const char *path)
{
    hutch_share(h, "guard-host", path);
}

/* Guards a link of a dotfile manager's, and returns the hidden place inside where its contents
 * belong, or NULL. An unguarded run may have made the link, so it must lead to its own name. */
static const char *follow(hutch *h, const struct entry *entry)
{
    struct arena *arena = hutch_arena(h);
    const char *real = path_real(arena, entry->host);
    guard_path(h, entry->host);
    if (!path_exists(entry->host) || hutch_access(h, real) != HUTCH_HIDDEN)
        return NULL;
    if (!text_ends(real, path_name(entry->host))) {
        hutch_say(h, HUTCH_NOTE, "%s links to a file of another name; show it with --map %s",
                  entry->inside, real);
        return NULL;
    }
    const char *next = path_expand(arena, entry->link, "/", path_parent(arena, entry->inside));
    return hutch_access(h, path_real(arena, path_parent(arena, next))) == HUTCH_HIDDEN ? next
                                                                                       : real;
}

static void plan_folder(hutch *h, struct shared *state, const char *inside)
{
    const char *real = path_real(hutch_arena(h), inside);
    strings_add(hutch_arena(h), &state->folders, real);
    hutch_bind(h, real, inside, HUTCH_WRITE | HUTCH_CREATE);
}

static void plan_read(hutch *h, const char *inside)
{
    struct entry entry = entry_at(h, inside);
    int32_t access = entry_access(h, &entry);
    bool in_state = access == HUTCH_WRITABLE && !entry.link && is_guarded(h, &entry);
    if (path_exists(inside) && (access == HUTCH_HIDDEN || in_state))
        hutch_bind(h, inside, NULL, HUTCH_OPTIONAL);
}

/* `rules` is NULL for a file that is state and no more. A `listed` one is named in "state". */
static void plan_file(hutch *h, struct shared *state, const char *inside, const struct json *rules,
                      bool listed)
{
    struct entry entry = entry_at(h, inside);
    struct settings file = {.store = state->store,
                            .host = path_real(hutch_arena(h), entry.host),
                            .rules = is_guarded(h, &entry) ? rules : NULL};
    if (store_hides(state->store, inside))
        return;
    int32_t access = entry_access(h, &entry);
    const char *variable = json_string(json_get(file.rules, "variable"));
    if (variable) {
        file.inside = hutch_format(h, "/run/hutch-agents/%s/%s", variable, path_name(inside));
        hutch_setenv(h, variable, file.inside, 0);
        guard_path(h, entry.host);
    } else if (access == HUTCH_HIDDEN) {
        file.inside = inside;
        if (file.rules && hutch_access(h, file.host) == HUTCH_WRITABLE)
            guard_path(h, file.host);
    } else if (access == HUTCH_WRITABLE && file.rules) {
        file.inside = entry.link ? follow(h, &entry) : inside;
        file.replaceable = !entry.link;
        file.covered = entry.link ? NULL : file.host;
    } else if (access == HUTCH_READABLE && listed && !entry.link &&
               (rules || path_exists(entry.host))) {
        file.inside = inside;
        file.covered = file.host;
    }
    if (!file.inside)
        return;
    settings_plan(h, &file);
    *ARENA_PUSH(hutch_arena(h), state->files, state->file_count) = file;
}

static void plan_private(hutch *h, struct shared *state, const char *inside)
{
    struct entry entry = entry_at(h, inside);
    if (!is_guarded(h, &entry) || entry_access(h, &entry) != HUTCH_WRITABLE)
        return;
    if (entry.link) {
        guard_path(h, entry.host);
        return;
    }
    strings_add(hutch_arena(h), &state->folders, entry.host);
    hutch_tmpfs(h, inside);
}

static bool holds_folder(const struct shared *state, const char *path)
{
    for (size_t i = 0; i < state->folders.count; i++)
        if (path_within(state->folders.items[i], path))
            return true;
    return false;
}

static void plan_guarded(hutch *h, const struct shared *state, const char *inside)
{
    struct entry entry = entry_at(h, inside);
    if (!is_guarded(h, &entry) || entry_access(h, &entry) != HUTCH_WRITABLE)
        return;
    if (entry.link) {
        const char *place = follow(h, &entry);
        if (place)
            hutch_bind(h, entry.host, place, HUTCH_OPTIONAL);
    } else if (!path_exists(entry.host) && holds_folder(state, entry.host)) {
        /* It is about to be made as a private folder's parent, which a watch would report. */
        hutch_bind(h, entry.host, inside, HUTCH_CREATE);
    } else {
        guard_path(h, entry.host);
    }
}

/* A pattern in the last name stands for the names that are there now. */
static void plan_guarded_pattern(hutch *h, const struct shared *state, const char *pattern)
{
    struct arena *arena = hutch_arena(h);
    if (!glob_is_pattern(path_name(pattern))) {
        plan_guarded(h, state, pattern);
        return;
    }
    const char *folder = path_parent(arena, pattern);
    struct strings names = {0};
    folder_list(arena, folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (glob_match(path_name(pattern), names.items[i]))
            plan_guarded(h, state, path_join(arena, folder, names.items[i]));
}

void shared_plan(hutch *h, const struct preset *preset, struct shared *state)
{
    const char *const *listed = preset_list(h, preset->root, "state");
    const struct json *settings = preset_settings(preset);
    const char *const *path;
    preset_plan_for(h, preset, "state");
    for (path = listed; *path; path++)
        if (text_ends(*path, "/"))
            plan_folder(h, state, preset_path(h, preset, *path));
    preset_plan_for(h, preset, "optional-state");
    for (path = preset_list(h, preset->root, "optional-state"); *path; path++)
        if (!preset->shares_state && path_is_folder(preset_path(h, preset, *path)))
            plan_folder(h, state, preset_path(h, preset, *path));
    preset_plan_for(h, preset, NULL);
    for (path = listed; *path; path++)
        if (!text_ends(*path, "/") && !json_get(settings, *path))
            plan_file(h, state, preset_path(h, preset, *path), NULL, true);
    JSON_EACH (rules, settings)
        plan_file(h, state, preset_path(h, preset, rules->key), rules,
                  list_has(listed, rules->key));
    for (path = preset_list(h, preset->guard ? preset->guard : preset->root, "private"); *path;
         path++)
        plan_private(h, state, preset_path(h, preset, *path));
    preset_plan_for(h, preset, "read");
    for (path = preset_list(h, preset->root, "read"); *path; path++)
        plan_read(h, preset_path(h, preset, *path));
    preset_plan_for(h, preset, NULL);
    for (path = preset_guarded(h, preset); *path; path++)
        plan_guarded_pattern(h, state, preset_path(h, preset, *path));
}

int32_t shared_prepare(hutch *h, struct shared *state)
{
    for (size_t i = 0; i < state->folders.count; i++) {
        int result = folder_make(state->folders.items[i]);
        if (result < 0)
            return hutch_fail(h, "make %s: %s; mend that, or run with --no-agent-state",
                              state->folders.items[i], strerror(-result));
    }
    for (size_t i = 0; i < state->file_count; i++)
        if (settings_prepare(h, &state->files[i]) < 0)
            return -EIO;
    return 0;
}

void shared_finish(hutch *h, const struct shared *state)
{
    for (size_t i = 0; i < state->file_count; i++)
        settings_finish(h, &state->files[i]);
}
