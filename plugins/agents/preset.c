#include "preset.h"

#include "options.h"
#include "schema.h"

static const char *file_of(hutch *h, const char *folder, const char *name)
{
    return hutch_format(h, "%s/%s.json", hutch_fact(h, folder), name);
}

static int32_t read_preset(hutch *h, const char *file, struct json **root)
{
    int32_t result = hutch_read_json(h, file, root);
    return result < 0 || !*root ? result : schema_check(h, file, *root);
}

static int32_t fail_unknown(hutch *h, const char *name)
{
    struct arena *arena = hutch_arena(h);
    struct strings known = {0};
    for (const char *const *folder = LIST("data", "config"); *folder; folder++) {
        struct strings files = {0};
        folder_list(arena, hutch_fact(h, *folder), &files);
        for (size_t i = 0; i < files.count; i++) {
            if (!text_ends(files.items[i], ".json"))
                continue;
            char *stem = arena_copy(arena, files.items[i], strlen(files.items[i]) - 5);
            if (!list_has(strings_list(&known), stem))
                strings_add(arena, &known, stem);
        }
    }
    return hutch_fail(h, "--agent: there is no preset \"%s\"; choose from %s, or add one to %s",
                      name, text_join(arena, strings_list(&known), ", "), hutch_fact(h, "config"));
}

/* A user's preset grants no more than the options that the organisation leaves to them. */
static void drop_forbidden(hutch *h, const char *file, struct json *own)
{
    for (struct json **at = &own->first; *at;) {
        const char *option = schema_option((*at)->key);
        if (text_equal(option, "rw-map") && option_is_forbidden(h, "map"))
            option = "map";
        if (!option || !option_is_forbidden(h, option)) {
            at = &(*at)->next;
            continue;
        }
        hutch_on_behalf(h, NULL, file);
        hutch_overruled(h, option, hutch_format(h, "\"%s\"", (*at)->key));
        hutch_on_behalf(h, NULL, NULL);
        *at = (*at)->next;
    }
}

static void find_moves(hutch *h, struct preset *preset)
{
    struct arena *arena = hutch_arena(h);
    JSON_EACH (move, json_get(preset->root, "moved-by")) {
        /* An option --NAME-dir does the work of the first variable. */
        bool first = move == json_first(json_get(preset->root, "moved-by"));
        const char *chosen = first ? hutch_value(h, hutch_format(h, "%s-dir", preset->name)) : NULL;
        const char *to = chosen ? hutch_path(h, chosen) : hutch_env_path(h, move->key, NULL);
        for (const char *const *from = json_strings(arena, move); *from; from++)
            *ARENA_PUSH(arena, preset->moves, preset->move_count) =
                (struct move){move->key, hutch_path(h, *from), to};
    }
}

int32_t preset_load(hutch *h, const char *name, struct preset *preset)
{
    struct json *bundled = NULL, *own = NULL;
    if (!strchr(name, '/') && (read_preset(h, file_of(h, "data", name), &bundled) < 0 ||
                               read_preset(h, file_of(h, "config", name), &own) < 0))
        return -EINVAL;
    if (!bundled && !own)
        return hutch_value(h, "agent") ? fail_unknown(h, name) : -ENOENT;

    *preset = (struct preset){.name = name, .root = own ? own : bundled};
    if (own) {
        drop_forbidden(h, file_of(h, "config", name), own);
        JSON_EACH (member, own)
            strings_add(hutch_arena(h), &preset->own_keys, member->key);
        const struct json *version = json_get(own, "version");
        preset->guard = json_get(own, "guard");
        preset->shares_state = (!version || text_equal(version->text, "1")) &&
                               (preset->guard || json_get(own, "state"));
        /* json_get finds the first of two members with one key, so the user's go in front. */
        struct json **end = &own->first;
        while (*end)
            end = &(*end)->next;
        *end = json_first(bundled);
    }
    find_moves(h, preset);
    return 0;
}

void preset_plan_for(hutch *h, const struct preset *preset, const char *key)
{
    bool own = key && list_has(preset->own_keys.items, key);
    hutch_on_behalf(h, NULL, own ? file_of(h, "config", preset->name) : NULL);
}

const char *const *preset_list(hutch *h, const struct json *object, const char *key)
{
    return json_strings(hutch_arena(h), json_get(object, key));
}

const char *preset_text(const struct json *object, const char *key)
{
    return json_string(json_get(object, key));
}

const char *preset_path(hutch *h, const struct preset *preset, const char *path)
{
    const char *usual = hutch_path(h, path);
    const struct move *best = NULL;
    for (const struct move *move = preset->moves; move != preset->moves + preset->move_count;
         move++)
        if (path_within(usual, move->from) && (!best || strlen(move->from) > strlen(best->from)))
            best = move;
    struct arena *arena = hutch_arena(h);
    return best && best->to
               ? path_clean(arena, path_join(arena, best->to, path_within(usual, best->from)))
               : usual;
}

const char *const *preset_paths(hutch *h, const struct preset *preset, const char *key)
{
    struct strings paths = {0};
    for (const char *const *path = preset_list(h, preset->root, key); *path; path++)
        strings_add(hutch_arena(h), &paths, preset_path(h, preset, *path));
    return strings_list(&paths);
}

const struct json *preset_settings(const struct preset *preset)
{
    return json_get(preset->guard ? preset->guard : preset->root, "settings");
}

const char *const *preset_guarded(hutch *h, const struct preset *preset)
{
    if (preset->guard)
        return preset_list(h, preset->guard, "state");
    struct strings paths = {0};
    for (const char *const *key = LIST("copy", "show"); *key; key++)
        for (const char *const *path = preset_list(h, preset->root, *key); *path; path++)
            strings_add(hutch_arena(h), &paths, *path);
    return strings_list(&paths);
}
