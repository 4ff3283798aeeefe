#include "loader/manifest.h"

#include <ctype.h>
#include <string.h>

enum { NAME_LENGTH_MAX = 48 };

static const char *const type_names[] = {
    [OPTION_SWITCH] = "switch",
    [OPTION_VALUE] = "value",
    [OPTION_LIST] = "list",
    [OPTION_OPTIONAL] = "optional",
    "number", /* a value, of digits */
    NULL,
};

bool manifest_name_is_valid(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return islower((unsigned char)*name) && !name[length] && length <= NAME_LENGTH_MAX &&
           !text_after(name, "no-");
}

static int check_option(const struct document *manifest, const struct json *row)
{
    static const struct field fields[] = {
        {"name", SHAPE_STRING, true},
        {"type", SHAPE_STRING, true},
        {"help", SHAPE_STRING, true},
        {"value", SHAPE_STRING},
        {"default", SHAPE_SCALAR},
        {"tightens", SHAPE_STRING},
        {"project", SHAPE_BOOLEAN},
        {"activates", SHAPE_BOOLEAN},
        {"hidden", SHAPE_BOOLEAN},
        {"live", SHAPE_BOOLEAN},
        {"counts-as", SHAPE_STRING},
        {"excludes", SHAPE_STRING},
        {0},
    };
    if (document_check(manifest, row, fields) < 0)
        return FAILED;
    const struct json *name = json_get(row, "name"), *type = json_get(row, "type");
    const struct json *tightens = json_get(row, "tightens");
    if (!manifest_name_is_valid(name->text) || text_equal(name->text, "commands"))
        return fail_at(manifest, name->place, "\"%s\" cannot name an option", name->text);
    for (const struct json *later = row->next; later; later = later->next)
        if (text_equal(json_string(json_get(later, "name")), name->text))
            return fail_at(manifest, later->place, "\"%s\" is declared twice", name->text);
    if (!list_has(type_names, type->text))
        return fail_at(manifest, type->place,
                       "\"type\" is switch, value, number, list or optional");
    if (tightens && !list_has(LIST("on", "off"), tightens->text))
        return fail_at(manifest, tightens->place, "\"tightens\" is \"on\" or \"off\"");
    return 0;
}

static int check_parts(const struct document *manifest)
{
    static const struct field files[] = {{"user", SHAPE_STRING}, {"project", SHAPE_STRING}, {0}};
    JSON_EACH (row, json_get(manifest->root, "options"))
        if (check_option(manifest, row) < 0)
            return FAILED;
    JSON_EACH (spelling, json_get(manifest->root, "spellings"))
        if (spelling->key[0] != '-' || spelling->type != JSON_ARRAY)
            return fail_at(manifest, spelling->key_place, "expected \"--OPTION\": [WORD, ...]");
    JSON_EACH (topic, json_get(manifest->root, "shares"))
        if (topic->type != JSON_ARRAY)
            return fail_at(manifest, topic->key_place, "expected \"TOPIC\": [VALUE, ...]");
    return document_check(manifest, json_get(manifest->root, "translates"), files);
}

int manifest_load(struct arena *arena, struct plugin *plugin)
{
    static const struct field fields[] = {
        {"name", SHAPE_STRING, true},      {"abi", SHAPE_NUMBER, true},
        {"summary", SHAPE_STRING, true},   {"risk", SHAPE_STRING, true},
        {"options", SHAPE_ARRAY},          {"needs", SHAPE_STRINGS},
        {"before", SHAPE_STRINGS},         {"commands", SHAPE_STRINGS},
        {"presets", SHAPE_BOOLEAN},        {"protects", SHAPE_BOOLEAN},
        {"command", SHAPE_STRING},         {"translates", SHAPE_OBJECT},
        {"spellings", SHAPE_OBJECT},       {"shares", SHAPE_OBJECT},
        {"doctor", SHAPE_BOOLEAN},         {"grants", SHAPE_OBJECT},
        {"missing", SHAPE_STRING},         {"hears-refusals", SHAPE_BOOLEAN},
        {"strict-service", SHAPE_BOOLEAN}, {0},
    };
    struct document *manifest = &plugin->manifest;
    if (document_load(arena, plugin_file(arena, plugin, ".json"), 0, manifest) < 0)
        return FAILED;
    /* Another ABI's manifest may have other keys, so its version is what to report. */
    const struct json *abi = json_get(manifest->root, "abi");
    if (abi && abi->type == JSON_NUMBER && !text_equal(abi->text, "1"))
        return fail_at(manifest, abi->place,
                       "the plugin \"%s\" is for ABI %s, and this hutch has ABI %d; update one or "
                       "remove the plugin",
                       plugin->name, abi->text, HUTCH_ABI);
    if (document_check(manifest, manifest->root, fields) < 0)
        return FAILED;
    const struct json *name = json_get(manifest->root, "name");
    if (!text_equal(name->text, plugin->name) || !manifest_name_is_valid(name->text))
        return fail_at(manifest, name->place,
                       "the name \"%s\" must be the file's, in lower-case letters, digits and -",
                       name->text);
    return check_parts(manifest);
}

static bool is_false(const struct json *value)
{
    return value && !json_true(value);
}

struct option manifest_option(const struct plugin *plugin, const struct json *row)
{
    const char *tightens = json_string(json_get(row, "tightens"));
    const char *value_name = json_string(json_get(row, "value"));
    const struct json *fallback = json_get(row, "default");
    struct option option = {
        .name = json_string(json_get(row, "name")),
        .help = json_string(json_get(row, "help")),
        .fallback = fallback ? fallback->text : NULL,
        .plugin = plugin->name,
        .counts_as = json_string(json_get(row, "counts-as")),
        .excludes = json_string(json_get(row, "excludes")),
        .denied = plugin->denied,
        .flags = (json_true(json_get(plugin->manifest.root, "protects")) ? PROTECTS : 0) |
                 (text_equal(tightens, "on") ? TIGHTENS_ON : 0) |
                 (text_equal(tightens, "off") ? TIGHTENS_OFF : 0) |
                 (is_false(json_get(row, "project")) ? NOT_FROM_PROJECT : 0) |
                 (is_false(json_get(row, "activates")) ? PASSIVE : 0) |
                 (json_true(json_get(row, "hidden")) ? HIDDEN : 0) |
                 (json_true(json_get(row, "live")) ? LIVE : 0),
    };
    const char *type = json_string(json_get(row, "type"));
    option.flags |= text_equal(type, "number") ? NUMERIC : 0;
    while (!text_equal(type_names[option.type], option.flags & NUMERIC ? "value" : type))
        option.type++;
    if (option.type != OPTION_SWITCH)
        option.value_name = value_name ? value_name : "VALUE";
    option.group = "Plugins";
    return option;
}
