#include "preset.h"

enum shape { VERSION, SWITCH, TEXT, TEXTS, PATHS, OBJECT, TEXT_MAP, PATHS_MAP, RULES_MAP, GUARD };

struct key {
    const char *name;
    enum shape shape;
};

static const struct key top_keys[] = {{"version", VERSION},
                                      {"state", PATHS},
                                      {"read", PATHS},
                                      {"moved-by", PATHS_MAP},
                                      {"credentials", TEXTS},
                                      {"pass", TEXTS},
                                      {"set", TEXT_MAP},
                                      {"hosts", TEXTS},
                                      {"gateway-range", TEXT},
                                      {"nested", SWITCH},
                                      {"guard", GUARD},
                                      {"nested-advice", TEXT},
                                      {"project", OBJECT},
                                      {0}};
static const struct key guard_keys[] = {
    {"project", TEXTS}, {"state", PATHS}, {"private", PATHS}, {"settings", RULES_MAP}, {0}};
static const struct key rule_keys[] = {
    {"harmless", TEXTS}, {"dangerous", TEXTS}, {"inside", OBJECT}, {"variable", TEXT}, {0}};

struct check {
    hutch *h;
    const char *file;
};

static int32_t expect(const struct check *in, bool holds, struct json_place place, const char *what)
{
    return holds ? 0
                 : hutch_fail(in->h, "%s:%u:%u: expected %s", in->file, place.line, place.column,
                              what);
}

static int32_t check_path(const struct check *in, const char *path, struct json_place place)
{
    bool rooted = text_equal(path, "~") || text_after(path, "~/") || text_after(path, "/");
    return expect(in, rooted, place, "a path that starts with ~/ or /");
}

static int32_t check_value(const struct check *in, const struct json *value, enum shape shape);

static int32_t check_list(const struct check *in, const struct json *list, enum shape shape)
{
    if (list->type != JSON_ARRAY) {
        int32_t result = check_value(in, list, TEXT);
        return result < 0 || shape == TEXTS ? result : check_path(in, list->text, list->place);
    }
    JSON_EACH (item, list)
        if (check_value(in, item, TEXT) < 0 || check_list(in, item, shape) < 0)
            return -EINVAL;
    return 0;
}

static int32_t fail_key(const struct check *in, const struct json *member, const char *const *names)
{
    const char *nearest = text_nearest(member->key, names);
    const char *advice =
        nearest ? hutch_format(in->h, "did you mean \"%s\"?", nearest)
                : hutch_format(in->h, "use one of %s", text_join(hutch_arena(in->h), names, ", "));
    return hutch_fail(in->h, "%s:%u:%u: unknown key \"%s\"; %s", in->file, member->key_place.line,
                      member->key_place.column, member->key, advice);
}

static int32_t check_keys(const struct check *in, const struct json *object, const struct key *keys)
{
    if (check_value(in, object, OBJECT) < 0)
        return -EINVAL;
    JSON_EACH (member, object) {
        struct strings names = {0};
        const struct key *key = keys;
        for (; key->name && !text_equal(key->name, member->key); key++)
            strings_add(hutch_arena(in->h), &names, key->name);
        if (!key->name)
            return fail_key(in, member, names.items);
        if (check_value(in, member, key->shape) < 0)
            return -EINVAL;
    }
    return 0;
}

static int32_t check_map(const struct check *in, const struct json *map, enum shape shape)
{
    if (check_value(in, map, OBJECT) < 0)
        return -EINVAL;
    JSON_EACH (member, map) {
        if (shape == RULES_MAP && check_path(in, member->key, member->key_place) < 0)
            return -EINVAL;
        int32_t result = shape == RULES_MAP
                             ? check_keys(in, member, rule_keys)
                             : check_value(in, member, shape == TEXT_MAP ? TEXT : PATHS);
        if (result < 0)
            return result;
    }
    return 0;
}

static int32_t check_value(const struct check *in, const struct json *value, enum shape shape)
{
    switch (shape) {
    case VERSION:
        return expect(in, text_equal(value->text, "1"), value->place,
                      "version 1, the only one that this hutch reads");
    case SWITCH:
        return expect(in, value->type == JSON_BOOLEAN, value->place, "true or false");
    case TEXT:
        return expect(in, value->type == JSON_STRING, value->place, "a string");
    case OBJECT:
        return expect(in, value->type == JSON_OBJECT, value->place, "an object");
    case TEXTS:
    case PATHS:
        return check_list(in, value, shape);
    case GUARD:
        return check_keys(in, value, guard_keys);
    default:
        return check_map(in, value, shape);
    }
}

static int32_t read_preset(hutch *h, const char *folder, const char *name, struct json **root)
{
    struct check in = {h, hutch_format(h, "%s/%s.json", hutch_fact(h, folder), name)};
    int32_t result = hutch_read_json(h, in.file, root);
    return result < 0 || !*root ? result : check_keys(&in, *root, top_keys);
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

int32_t preset_load(hutch *h, const char *name, struct preset *preset)
{
    struct json *bundled = NULL, *own = NULL;
    if (!strchr(name, '/') &&
        (read_preset(h, "data", name, &bundled) < 0 || read_preset(h, "config", name, &own) < 0))
        return -EINVAL;
    if (!bundled && !own)
        return hutch_value(h, "agent") ? fail_unknown(h, name) : -ENOENT;

    /* json_get finds the first of two members with one key, so the user's go in front. */
    struct json *root = own ? own : bundled;
    if (own) {
        struct json **end = &own->first;
        while (*end)
            end = &(*end)->next;
        *end = json_first(bundled);
    }
    *preset = (struct preset){name, root, json_get(root, "guard")};
    return 0;
}

const char *const *preset_list(hutch *h, const struct json *object, const char *key)
{
    return json_strings(hutch_arena(h), json_get(object, key));
}

const char *preset_moved(hutch *h, const char *variable)
{
    const char *chosen =
        text_equal(variable, "CLAUDE_CONFIG_DIR") ? hutch_value(h, "claude-dir") : NULL;
    return chosen ? hutch_path(h, chosen) : hutch_env_path(h, variable, NULL);
}

const char *preset_path(hutch *h, const struct preset *preset, const char *path)
{
    struct arena *arena = hutch_arena(h);
    const char *usual = hutch_path(h, path);
    JSON_EACH (move, json_get(preset->root, "moved-by")) {
        const char *folder = preset_moved(h, move->key);
        for (const char *const *from = json_strings(arena, move); folder && *from; from++) {
            const char *rest = path_within(usual, hutch_path(h, *from));
            if (rest)
                return path_clean(arena, path_join(arena, folder, rest));
        }
    }
    return usual;
}
