#include "schema.h"

enum shape {
    VERSION,
    SWITCH,
    TEXT,
    TEXTS,
    PATHS,
    OBJECT,
    TEXT_MAP,
    PATHS_MAP,
    KEYS,
    BY_PATH,
    LIST_OF
};

struct key {
    const char *name;
    enum shape shape;
    const struct key *inner; /* for the last three shapes */
    const char *option;
};

static const struct key opens_keys[] = {
    {"at", TEXTS},        {"url", TEXTS},       {"variables", TEXTS},
    {"expands", TEXTS},   {"command", TEXTS},   {"program", TEXTS},
    {"arguments", TEXTS}, {"provider", SWITCH}, {0}};
static const struct key settings_keys[] = {{"harmless", TEXTS},
                                           {"dangerous", TEXTS},
                                           {"inside", OBJECT},
                                           {"variable", TEXT},
                                           {"omit", TEXTS},
                                           {"secret", TEXTS},
                                           {"by-project", OBJECT},
                                           {"environment", TEXT},
                                           {"sandbox", TEXT},
                                           {"also-in", TEXTS},
                                           {"opens", LIST_OF, opens_keys},
                                           {0}};
static const struct key guard_keys[] = {{"project", TEXTS},
                                        {"state", PATHS},
                                        {"private", PATHS},
                                        {"settings", BY_PATH, settings_keys},
                                        {0}};
static const struct key project_keys[] = {
    {"checked", TEXTS}, {"local", TEXTS}, {"listed", TEXTS}, {0}};
static const struct key login_keys[] = {
    {"keys", TEXTS}, {"renewed", TEXTS}, {"tokens", TEXTS}, {0}};
static const struct key history_keys[] = {
    {"first-line", TEXT}, {"index", PATHS}, {"rescan", TEXT}, {0}};
static const struct key slug_keys[] = {{"markers", PATHS}, {"registry", PATHS}, {"key", TEXT}, {0}};
static const struct key provider_keys[] = {{"when", TEXT},         {"hosts", TEXTS},
                                           {"credentials", TEXTS}, {"needs", TEXT},
                                           {"unless", TEXTS},      {0}};
static const struct key note_keys[] = {{"key", TEXT}, {"file", TEXT}, {"with", BY_PATH}, {0}};
static const struct key organisation_keys[] = {{"folder", PATHS},
                                               {"settings", PATHS},
                                               {"defaults", TEXT},
                                               {"orders", TEXT},
                                               {"policies", TEXT},
                                               {"policies-key", TEXT},
                                               {0}};
static const struct key ide_keys[] = {{"locks", PATHS}, {"variable", TEXT}, {0}};

static const struct key top_keys[] = {{"version", VERSION},
                                      {"state", PATHS, .option = "rw-map"},
                                      {"optional-state", PATHS, .option = "rw-map"},
                                      {"moved-by", PATHS_MAP, .option = "rw-map"},
                                      {"settings", BY_PATH, settings_keys, "rw-map"},
                                      {"logins", BY_PATH, login_keys, "rw-map"},
                                      {"history", BY_PATH, history_keys, "rw-map"},
                                      {"slug", KEYS, slug_keys, "rw-map"},
                                      {"guard", KEYS, guard_keys, "rw-map"},
                                      {"read", PATHS, .option = "map"},
                                      {"copy", PATHS, .option = "map"},
                                      {"show", PATHS, .option = "map"},
                                      {"file-variables", TEXTS, .option = "map"},
                                      {"organisation", KEYS, organisation_keys, "map"},
                                      {"note", BY_PATH, note_keys, "map"},
                                      {"ide", KEYS, ide_keys, "map"},
                                      {"credentials", TEXTS, .option = "env"},
                                      {"pass", TEXTS, .option = "env"},
                                      {"set", TEXT_MAP, .option = "env"},
                                      {"env-files", TEXTS, .option = "env"},
                                      {"hosts", TEXTS, .option = "allow-host"},
                                      {"url-variables", TEXTS, .option = "allow-host"},
                                      {"providers", LIST_OF, provider_keys, "allow-host"},
                                      {"seal", LIST_OF, .option = "allow-host"},
                                      {"private", PATHS},
                                      {"runs", PATHS},
                                      {"generated", PATHS},
                                      {"secret", PATHS},
                                      {"project", KEYS, project_keys},
                                      {"optional-hosts", TEXTS},
                                      {"provider-keys", TEXTS},
                                      {"gateway-range", TEXT},
                                      {"nested", SWITCH},
                                      {"nested-advice", TEXT},
                                      {"keep-hostname", SWITCH},
                                      {"resume-hint", TEXTS},
                                      {0}};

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

static int32_t check_text(const struct check *in, const struct json *value, enum shape shape)
{
    if (expect(in, value->type == JSON_STRING, value->place, "a string") < 0)
        return -EINVAL;
    return shape == PATHS ? check_path(in, value->text, value->place) : 0;
}

static int32_t check_list(const struct check *in, const struct json *list, enum shape shape)
{
    if (list->type != JSON_ARRAY)
        return check_text(in, list, shape);
    JSON_EACH (item, list)
        if (check_text(in, item, shape) < 0)
            return -EINVAL;
    return 0;
}

static int32_t fail_key(const struct check *in, const struct json *member, const struct key *keys)
{
    struct strings names = {0};
    for (; keys->name; keys++)
        strings_add(hutch_arena(in->h), &names, keys->name);
    const char *nearest = text_nearest(member->key, names.items);
    const char *advice = nearest ? hutch_format(in->h, "did you mean \"%s\"?", nearest)
                                 : hutch_format(in->h, "use one of %s",
                                                text_join(hutch_arena(in->h), names.items, ", "));
    return hutch_fail(in->h, "%s:%u:%u: unknown key \"%s\"; %s", in->file, member->key_place.line,
                      member->key_place.column, member->key, advice);
}

static const struct key *find_key(const struct key *keys, const char *name)
{
    while (keys->name && !text_equal(keys->name, name))
        keys++;
    return keys->name ? keys : NULL;
}

static int32_t check_value(const struct check *in, const struct json *value, const struct key *key);

/* Without `keys`, any object will do. */
static int32_t check_keys(const struct check *in, const struct json *object, const struct key *keys)
{
    if (expect(in, object->type == JSON_OBJECT, object->place, "an object") < 0)
        return -EINVAL;
    JSON_EACH (member, keys ? object : NULL) {
        const struct key *key = find_key(keys, member->key);
        if ((key ? check_value(in, member, key) : fail_key(in, member, keys)) < 0)
            return -EINVAL;
    }
    return 0;
}

static int32_t check_member(const struct check *in, const struct json *member,
                            const struct key *key)
{
    if (key->shape == TEXT_MAP)
        return check_text(in, member, TEXT);
    if (key->shape == PATHS_MAP)
        return check_list(in, member, PATHS);
    if (key->shape == BY_PATH && check_path(in, member->key, member->key_place) < 0)
        return -EINVAL;
    return check_keys(in, member, key->inner);
}

static int32_t check_members(const struct check *in, const struct json *value,
                             const struct key *key)
{
    int32_t result = key->shape == LIST_OF
                         ? expect(in, value->type == JSON_ARRAY, value->place, "a list")
                         : check_keys(in, value, NULL);
    JSON_EACH (member, value)
        result = result < 0 ? result : check_member(in, member, key);
    return result;
}

static int32_t check_value(const struct check *in, const struct json *value, const struct key *key)
{
    switch (key->shape) {
    case VERSION:
        return expect(in, text_equal(value->text, "1") || text_equal(value->text, "2"),
                      value->place, "version 1 or 2, which this hutch reads");
    case SWITCH:
        return expect(in, value->type == JSON_BOOLEAN, value->place, "true or false");
    case TEXT:
        return check_text(in, value, TEXT);
    case TEXTS:
    case PATHS:
        return check_list(in, value, key->shape);
    case OBJECT:
    case KEYS:
        return check_keys(in, value, key->inner);
    default:
        return check_members(in, value, key);
    }
}

int32_t schema_check(hutch *h, const char *file, const struct json *preset)
{
    struct check in = {h, file};
    if (check_keys(&in, preset, top_keys) < 0)
        return -EINVAL;
    const struct json *version = json_get(preset, "version"), *guard = json_get(preset, "guard");
    return guard && version && text_equal(version->text, "2")
               ? expect(&in, false, guard->key_place, "version 1, the only one that has \"guard\"")
               : 0;
}

const char *schema_option(const char *key)
{
    const struct key *found = find_key(top_keys, key);
    return found ? found->option : NULL;
}
