#include "table_check.h"

#include "formats.h"

enum shape { TEXT, TEXTS, TEXTS_BY_NAME, OTHER };

struct key {
    const char *name;
    enum shape shape;
};

static const struct key table_keys[] = {
    {"version", OTHER},  {"hosts", TEXTS},        {"prefix", TEXTS_BY_NAME}, {"paths", TEXTS},
    {"kept-out", TEXTS}, {"environments", TEXTS}, {"toolchains", OTHER},     {0}};

static const struct key toolchain_keys[] = {
    /* finding and showing it */
    {"option", TEXT},
    {"programs", TEXTS},
    {"roots", TEXTS},
    {"marks", TEXTS},
    {"chosen-by", TEXTS},
    {"behind-shims", TEXTS},
    {"show", TEXTS},
    {"also", TEXTS},
    {"secrets", TEXTS},
    {"path", TEXT},
    {"set", TEXTS_BY_NAME},
    {"files", TEXTS_BY_NAME},
    /* what it writes */
    {"writable", TEXTS},
    {"writable-for", TEXTS},
    {"reset-by", TEXTS},
    {"store", TEXTS_BY_NAME},
    {"installs", TEXTS_BY_NAME},
    {"hard-links", TEXTS_BY_NAME},
    /* its registries and settings */
    {"variables", TEXTS},
    {"registry", TEXTS},
    {"hosts", TEXTS},
    {"replaced-by", TEXTS},
    {"built-in", TEXTS_BY_NAME},
    {"otherwise", TEXTS_BY_NAME},
    {"ask-npm", TEXTS},
    {"format", TEXT},
    {"read", TEXTS},
    {"keep", TEXTS},
    {"certificates", TEXTS},
    {"folders", TEXTS},
    {"token-after", TEXT},
    {"logins", TEXTS},
    {"with-logins", TEXTS},
    {"read-logins", TEXTS},
    {"write", TEXT},
    {"add", TEXT},
    {"put", TEXTS_BY_NAME},
    {0}};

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
            return reject(h, path, member, "is one of env, ini, json, toml, xml, yaml and yarnrc");
    }
    return 0;
}

int32_t table_check(hutch *h, const char *path, const struct json *root)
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
