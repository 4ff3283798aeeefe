#include "private.h"

#include <time.h>

#include "helpers/glob.h"
#include "options.h"

static hutch *host_of(const struct private_state *state)
{
    return state->folders.store->editor.h;
}

static const char *const *paths(const struct private_state *state, const char *key)
{
    return preset_paths(host_of(state), state->preset, key);
}

static void skip(struct private_state *state, const char *const *list)
{
    for (; *list; list++)
        strings_add(hutch_arena(host_of(state)), &state->copies.skipped, *list);
}

static void plan_file(struct private_state *state, struct merged *file)
{
    hutch *h = host_of(state);
    const struct store *store = state->folders.store;
    skip(state, LIST(file->host));
    if (guard_excepts(h, file->host) || store_hides(store, file->host) ||
        (file->is_login && store->sealed))
        return;
    file->is_strict = guard_is_strict(h);
    file->private = folders_private(&state->folders, file->host);
    *ARENA_PUSH(hutch_arena(h), state->files, state->file_count) = file;
    if (file->private)
        return;
    file->private = store_file(store, "files", file->host);
    struct loose *loose = ARENA_PUSH(hutch_arena(h), state->loose, state->loose_count);
    loose->file = file;
    loose_plan(store, loose);
}

static void plan_login(struct private_state *state, const char *path, const struct json *rules)
{
    hutch *h = host_of(state);
    struct merged *file = arena_alloc(hutch_arena(h), sizeof *file);
    *file = (struct merged){.host = path, .view.rules = rules, .is_login = true};
    plan_file(state, file);
    if (file->private && !state->folders.store->sealed && path_exists(path))
        hutch_share(h, "status",
                    hutch_format(h, "credential %s: readable inside",
                                 store_spell(state->folders.store, path)));
}

/* A pattern in the last name stands for the logins that the host has now. */
static void plan_logins(struct private_state *state)
{
    hutch *h = host_of(state);
    struct arena *arena = hutch_arena(h);
    JSON_EACH (rules, json_get(state->preset->root, "logins")) {
        const char *path = preset_path(h, state->preset, rules->key);
        struct strings names = {0};
        if (!glob_is_pattern(path_name(path)))
            plan_login(state, path, rules);
        else if (folders_private(&state->folders, path))
            folder_list(arena, path_parent(arena, path), &names);
        for (size_t i = 0; i < names.count; i++)
            if (glob_match(path_name(path), names.items[i]))
                plan_login(state, path_join(arena, path_parent(arena, path), names.items[i]),
                           rules);
    }
}

static void plan_folders(struct private_state *state, const char *key, bool if_present)
{
    hutch *h = host_of(state);
    for (const char *const *name = preset_list(h, state->preset->root, key); *name; name++) {
        const char *path = preset_path(h, state->preset, *name);
        if (!text_ends(*name, "/") || (if_present && !path_is_folder(path)))
            continue;
        if (!guard_excepts(h, path)) {
            folders_add(&state->folders, path, *name);
            continue;
        }
        hutch_bind(h, path, NULL, HUTCH_WRITE | HUTCH_CREATE);
        state->has_hosts_folder = true;
    }
}

static void plan_copies(struct private_state *state, const char *const *programs)
{
    bool strict = guard_is_strict(host_of(state));
    const char *const *path;
    skip(state, paths(state, "private"));
    skip(state, strings_list(&state->exceptions.paths));
    if (state->folders.store->sealed)
        skip(state, paths(state, "secret"));
    for (path = paths(state, "copy"); *path; path++)
        copies_plan(&state->copies, *path, strict ? COPY_NOTHING : COPY_SMALL);
    for (path = paths(state, "show"); *path; path++)
        copies_plan(&state->copies, *path, strict ? COPY_NOTHING : COPY_TOP_FILES);
    for (path = programs; *path; path++)
        if (!folders_match(strings_list(&state->copies.patterns), *path))
            copies_plan(&state->copies, *path, strict ? COPY_NOTHING : COPY_SMALL);
}

/* A map of the user's, or the project itself, may show the host's folder as well. */
static void guard_other_views(struct private_state *state)
{
    hutch *h = host_of(state);
    struct strings listed = {0};
    for (size_t i = 0; i < state->copies.patterns.count; i++)
        strings_add(hutch_arena(h), &listed, state->copies.patterns.items[i]);
    for (size_t i = 0; i < state->file_count; i++)
        if (!state->files[i]->is_login && folders_private(&state->folders, state->files[i]->host))
            strings_add(hutch_arena(h), &listed, state->files[i]->host);
    for (size_t i = 0; i < state->folders.count; i++) {
        const char *folder = state->folders.items[i].host;
        if (hutch_access(h, folder) != HUTCH_WRITABLE)
            continue;
        const char *real = path_real(hutch_arena(h), folder);
        for (size_t j = 0; j < listed.count; j++) {
            const char *rest = path_within(listed.items[j], folder);
            if (rest)
                copies_guard(&state->copies, path_join(hutch_arena(h), real, rest));
        }
    }
}

void private_plan(struct private_state *state, struct merged_files settings,
                  const char *const *programs)
{
    hutch *h = host_of(state);
    const struct preset *preset = state->preset;
    state->folders.generated = paths(state, "generated");
    state->copies.folders = &state->folders;
    state->history = (struct history){.preset = preset, .folders = &state->folders};
    state->relay.store = state->folders.store;
    plan_folders(state, "state", false);
    plan_folders(state, "optional-state", true);
    exceptions_plan(&state->exceptions, preset, &state->folders);
    for (size_t i = 0; i < settings.count; i++)
        plan_file(state, &settings.items[i]);
    plan_logins(state);
    plan_copies(state, programs);
    history_plan(&state->history, state->repository);
    preset_plan_for(h, preset, "read");
    for (const char *const *path = paths(state, "read"); *path; path++)
        if (!folders_private(&state->folders, *path) && path_exists(*path) &&
            hutch_access(h, *path) == HUTCH_HIDDEN)
            hutch_bind(h, *path, NULL, HUTCH_OPTIONAL);
    preset_plan_for(h, preset, NULL);
    guard_other_views(state);
}

bool private_is_whole(const struct private_state *state)
{
    return !state->has_hosts_folder && state->exceptions.paths.count == 0;
}

static const char *spell_keys(const struct private_state *state, const struct merged *file)
{
    hutch *h = host_of(state);
    return hutch_format(h, "%s in %s", text_join(hutch_arena(h), file->record.named.items, ", "),
                        store_spell(state->folders.store, file->host));
}

/* So that no hook, server or permission hides in the private state. */
static void name_what_lasts(const struct private_state *state)
{
    hutch *h = host_of(state);
    struct strings names = {0}, pending = copies_pending(&state->folders);
    for (size_t i = 0; i < state->file_count; i++)
        if (state->files[i]->record.held)
            strings_add(hutch_arena(h), &names, spell_keys(state, state->files[i]));
    for (size_t i = 0; i < pending.count; i++)
        if (folders_match(paths(state, "runs"), pending.items[i]))
            strings_add(hutch_arena(h), &names,
                        store_spell(state->folders.store, pending.items[i]));
    if (names.count)
        hutch_say(h, HUTCH_NOTE, "only this project's sandboxes have %s; see `hutch review list`",
                  text_join(hutch_arena(h), names.items, "; "));
}

int32_t private_prepare(struct private_state *state)
{
    const struct store *store = state->folders.store;
    if (folders_prepare(&state->folders) < 0)
        return -EIO;
    for (size_t i = 0; i < state->file_count; i++) {
        struct merged *file = state->files[i];
        if (file->is_login)
            file->record = record_read(store, file->host);
        merge(store, file, AT_LAUNCH);
        if (file->is_login && folders_host(&state->folders, file->private))
            relay_add(&state->relay, file);
    }
    for (size_t i = 0; i < state->loose_count; i++)
        if (loose_prepare(store, &state->loose[i]) < 0)
            return -EIO;
    if (exceptions_prepare(&state->exceptions, host_of(state)) < 0)
        return -EIO;

    struct mirror mirror = mirror_begin(&state->folders);
    copies_bring_in(&state->copies, &mirror);
    history_bring_in(&state->history, &mirror);
    mirror_follow_removals(&mirror);
    mirror_end(&mirror);
    name_what_lasts(state);
    relay_start(&state->relay);
    clock_gettime(CLOCK_REALTIME_COARSE, &state->launch);
    return 0;
}

static void finish_file(const struct private_state *state, struct merged *file)
{
    const struct store *store = state->folders.store;
    uint64_t held = file->record.held;
    file->record.named = (struct strings){0};
    merge(store, file, AT_EXIT);
    if (!file->record.named.count || (held && file->record.held == held))
        return;
    for (size_t i = 0; i < file->record.named.count; i++)
        store_emit(store, path_real(store->editor.arena, file->host), "dropped",
                   file->record.named.items[i]);
    hutch_say(host_of(state), HUTCH_WARNING, "the host does not get %s; see `hutch review list`",
              spell_keys(state, file));
}

void private_finish(struct private_state *state)
{
    if (!state->launch.tv_sec)
        return;
    for (size_t i = 0; i < state->loose_count; i++)
        loose_finish(state->folders.store, &state->loose[i]);
    for (size_t i = 0; i < state->file_count; i++)
        finish_file(state, state->files[i]);

    struct mirror mirror = mirror_begin(&state->folders);
    history_carry_back(&state->history, &mirror);
    exceptions_finish(&state->exceptions, &mirror, state->launch);
    copies_list_changed(&state->copies, &mirror, state->launch);
    mirror_forget_removed(&mirror);
    mirror_end(&mirror);
}
