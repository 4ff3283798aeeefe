#include "table.h"

#include "settings.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

/* The tree of table.json, root first. */
extern const struct json shipped_table[];

enum shape { TEXT, TEXTS, TEXTS_BY_NAME, OTHER };

struct key {
    const char *name;
    enum shape shape;
};

static const struct key table_keys[] = {
    {"version", OTHER}, {"hosts", TEXTS}, {"prefix", TEXTS_BY_NAME}, {"toolchains", OTHER}, {0}};

static const struct key toolchain_keys[] = {
    {"option", TEXT},       {"programs", TEXTS},    {"roots", TEXTS},
    {"show", TEXTS},        {"also", TEXTS},        {"secrets", TEXTS},
    {"path", TEXT},         {"set", TEXTS_BY_NAME}, {"files", TEXTS_BY_NAME},
    {"variables", TEXTS},   {"registry", TEXTS},    {"hosts", TEXTS},
    {"replaced-by", TEXTS}, {"format", TEXT},       {"add", TEXT},
    {"read", TEXTS},        {"keep", TEXTS},        {"certificates", TEXTS},
    {"write", TEXT},        {"ask-npm", TEXTS},     {0}};

static bool has_shape(const struct json *value, enum shape shape)
{
    if (shape == OTHER || (shape != TEXTS_BY_NAME && value->type == JSON_STRING))
        return true;
    if (shape == TEXT || value->type != (shape == TEXTS ? JSON_ARRAY : JSON_OBJECT))
        return false;
    JSON_EACH (item, value)
        if (!has_shape(item, shape == TEXTS ? TEXT : TEXTS))
            return false;
    return true;
}

static int32_t reject(hutch *h, const char *path, const struct json *member, const char *why)
{
    return hutch_fail(h, "%s:%u:%u: \"%s\" %s", path, member->key_place.line,
                      member->key_place.column, member->key, why);
}

static int32_t check_keys(hutch *h, const char *path, const struct json *object,
                          const struct key *keys)
{
    static const char *const wanted[] = {"takes a string", "takes a list of strings",
                                         "takes an object of strings", ""};
    if (object->type != JSON_OBJECT)
        return reject(h, path, object, "takes an object");
    JSON_EACH (member, object) {
        const struct key *key = keys;
        while (key->name && !text_equal(key->name, member->key))
            key++;
        if (!key->name)
            return reject(h, path, member, "is an unknown key; docs/toolchains.md lists the keys");
        if (!has_shape(member, key->shape))
            return reject(h, path, member, wanted[key->shape]);
        if (text_equal(key->name, "format") && !format_named(member->text))
            return reject(h, path, member, "is one of env, ini, toml, xml and yaml");
    }
    return 0;
}

static int32_t check(hutch *h, const char *path, const struct json *root)
{
    const struct json *version = json_get(root, "version"), *all = json_get(root, "toolchains");
    if (!version || !text_equal(version->text, "1"))
        return hutch_fail(h, "%s: it must be an object with \"version\": 1", path);
    if (all && all->type != JSON_OBJECT)
        return reject(h, path, all, "takes an object");
    int32_t result = check_keys(h, path, root, table_keys);
    JSON_EACH (entry, all)
        if (result == 0)
            result = check_keys(h, path, entry, toolchain_keys);
    return result;
}

static void add_toolchain(hutch *h, struct table *table, const struct json *entry)
{
    const char *option = json_string(json_get(entry, "option"));
    *ARENA_PUSH(hutch_arena(h), table->toolchains, table->count) = (struct toolchain){
        .entry = entry,
        .roots = table_paths(h, entry, "roots"),
        .off = option && !hutch_enabled(h, option),
    };
}

int32_t table_load(hutch *h, struct table *table)
{
    const char *own_path = path_join(hutch_arena(h), hutch_fact(h, "config"), "table.json");
    const struct json *shipped = shipped_table;
    struct json *own = NULL;
    if (hutch_read_json(h, own_path, &own) < 0 || (own && check(h, own_path, own) < 0))
        return -EINVAL;

    table->hosts = json_get(json_get(own, "hosts") ? own : shipped, "hosts");
    table->prefix = json_get(json_get(own, "prefix") ? own : shipped, "prefix");
    const struct json *own_entries = json_get(own, "toolchains");
    JSON_EACH (entry, json_get(shipped, "toolchains")) {
        const struct json *replacement = json_get(own_entries, entry->key);
        add_toolchain(h, table, replacement ? replacement : entry);
    }
    JSON_EACH (entry, own_entries)
        if (!json_get(json_get(shipped, "toolchains"), entry->key))
            add_toolchain(h, table, entry);
    return 0;
}

const char *const *table_list(hutch *h, const struct json *entry, const char *key)
{
    return json_strings(hutch_arena(h), json_get(entry, key));
}

static const char *value_of(hutch *h, const char *name, struct names names)
{
    const char *home = hutch_fact(h, "home"), *value = hutch_getenv(name);
    if (text_equal(name, "ROOT"))
        return names.root;
    if (text_equal(name, "REGISTRY"))
        return names.registry;
    if (text_equal(name, "PROJECT"))
        return hutch_fact(h, "project");
    if (text_equal(name, "HOME"))
        return home;
    if (!value && text_equal(name, "XDG_CONFIG_HOME"))
        return path_join(hutch_arena(h), home, ".config");
    if (!value && text_equal(name, "XDG_DATA_HOME"))
        return path_join(hutch_arena(h), home, ".local/share");
    return value;
}

const char *table_expand(hutch *h, const char *text, struct names names)
{
    auto_buffer struct buffer out = {0};
    if (text_after(text, "~/")) {
        buffer_add_text(&out, hutch_fact(h, "home"));
        text++;
    }
    for (const char *sign; (sign = strchr(text, '$'));) {
        size_t length = strspn(sign + 1, NAME_CHARACTERS);
        const char *value =
            length ? value_of(h, arena_copy(hutch_arena(h), sign + 1, length), names) : "$";
        if (!value)
            return NULL;
        buffer_add(&out, text, (size_t)(sign - text));
        buffer_add_text(&out, value);
        text = sign + 1 + length;
    }
    buffer_add_text(&out, text);
    return arena_copy(hutch_arena(h), out.bytes, out.size);
}

struct strings table_paths(hutch *h, const struct json *entry, const char *key)
{
    struct strings paths = {0};
    for (const char *const *text = table_list(h, entry, key); *text; text++) {
        const char *path = table_expand(h, *text, (struct names){0});
        if (path && path[0] == '/' &&
            !list_has(paths.items, path = path_clean(hutch_arena(h), path)))
            strings_add(hutch_arena(h), &paths, path);
    }
    return paths;
}
