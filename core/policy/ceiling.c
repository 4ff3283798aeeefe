#include "policy/ceiling.h"

#include <string.h>
#include <sys/stat.h>

#include "bundled.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/glob.h"
#include "helpers/path.h"
#include "policy/layer.h"

const char *const *ceiling_list(const struct ceiling *ceiling, const struct document *file,
                                const char *key)
{
    const char **items = (const char **)json_strings(ceiling->arena, json_get(file->root, key));
    for (const char **item = items; *item; item++)
        *item += text_after(*item, "--") ? 2 : 0;
    return items;
}

const char *ceiling_contact(const struct ceiling *ceiling)
{
    EACH_FILE (file, ceiling)
        if (json_get(file->root, "contact"))
            return json_get(file->root, "contact")->text;
    return NULL;
}

const char *ceiling_verdict(const struct ceiling *ceiling, const char *origin)
{
    const char *contact = ceiling_contact(ceiling);
    EACH_FILE (file, ceiling)
        if (text_after(origin, file->path) && json_get(file->root, "contact"))
            contact = json_get(file->root, "contact")->text;
    return arena_printf(ceiling->arena, "forbidden by %s%s%s", origin, contact ? "; ask " : "",
                        contact ? contact : "");
}

int ceiling_object(const struct ceiling *ceiling, struct cause cause, const char *verdict,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *what = arena_vprintf(ceiling->arena, format, arguments);
    va_end(arguments);
    const char *text = arena_printf(ceiling->arena, "%s (%s) is %s", what, cause.origin, verdict);
    if (!text_equal(*ceiling->refusal, text))
        say("%s%s", cause.typed ? "" : "ignored: ", text);
    if (cause.typed)
        *ceiling->refusal = text;
    return cause.typed ? FAILED : 0;
}

const char *ceiling_take_refusal(const struct ceiling *ceiling)
{
    const char *refusal = ceiling->refusal ? *ceiling->refusal : NULL;
    if (refusal)
        *ceiling->refusal = NULL;
    return refusal;
}

int ceiling_add(struct ceiling *ceiling, const char *path)
{
    static const struct field fields[] = {
        {"version", SHAPE_NUMBER},        {"deny-plugins", SHAPE_STRINGS},
        {"allow-plugins", SHAPE_STRINGS}, {"user-plugins", SHAPE_BOOLEAN},
        {"forbid", SHAPE_STRINGS},        {"never-map", SHAPE_STRINGS},
        {"only-hosts", SHAPE_STRINGS},    {"enforce", SHAPE_OBJECT},
        {"contact", SHAPE_STRING},        {0},
    };
    ceiling->refusal = arena_alloc(ceiling->arena, sizeof *ceiling->refusal);
    struct document *file = ARENA_PUSH(ceiling->arena, ceiling->files, ceiling->count);
    if (document_load(ceiling->arena, path, 0, file) < 0)
        return FAILED;
    /* A roll-out that was cut short must not pass for "anything goes". */
    if (!file->root)
        return fail("%s: the file is empty; write {} for a policy that says nothing", path);
    if (document_check(file, file->root, fields) < 0)
        return FAILED;
    const struct json *version = json_get(file->root, "version");
    if (version && !text_equal(version->text, "1"))
        return fail_at(file, version->place, "this hutch reads only version 1");
    for (const char *const *item = ceiling_list(ceiling, file, "never-map"); *item; item++)
        if ((**item != '/' && !path_within(*item, "~")) || glob_is_pattern(*item))
            return fail_at(file, json_get(file->root, "never-map")->place,
                           "\"%s\" must start with / or ~/, and be no pattern", *item);
    return 0;
}

/* Returns whether it exists, or FAILED. */
static int check_owner(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0 && errno == ENOENT)
        return 0;
    if (stat(path, &status) < 0)
        return fail_with(errno, "read the organisation's policy %s", path);
    if (status.st_uid != 0 || status.st_mode & (S_IWGRP | S_IWOTH))
        return fail("%s must belong to root and be writable by root alone", path);
    return 1;
}

static int add_if_present(struct ceiling *ceiling, const char *path)
{
    int found = check_owner(path);
    return found <= 0 ? found : ceiling_add(ceiling, path);
}

static int add_folder(struct ceiling *ceiling, const char *top)
{
    struct arena *arena = ceiling->arena;
    int found = check_owner(top);
    if (found <= 0)
        return found;
    if (add_if_present(ceiling, path_join(arena, top, "policy.json")) < 0)
        return FAILED;
    const char *folder = path_join(arena, top, "policy.d");
    found = check_owner(folder);
    if (found <= 0)
        return found;

    struct strings names = {0};
    int result = folder_list(arena, folder, &names);
    if (result < 0)
        return fail_with(-result, "read the organisation's policy %s", folder);
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' && text_ends(names.items[i], ".json") &&
            add_if_present(ceiling, path_join(arena, folder, names.items[i])) < 0)
            return FAILED;
    return 0;
}

int ceiling_load(struct ceiling *ceiling, struct arena *arena)
{
    *ceiling = (struct ceiling){.arena = arena};
    /* Under a user's own prefix, that folder is no organisation's. */
    struct stat status;
    if (!text_equal(SYSCONF_FOLDER, CEILING_FOLDER) && stat(SYSCONF_FOLDER, &status) == 0 &&
        status.st_uid == 0)
        ceiling->second_folder = SYSCONF_FOLDER;
    for (const char *const *top = LIST(CEILING_FOLDER, ceiling->second_folder); *top; top++)
        if (add_folder(ceiling, *top) < 0)
            return FAILED;
    return 0;
}

static const char *on_listed(const struct ceiling *ceiling, const char *key, const char *name)
{
    EACH_FILE (file, ceiling)
        for (const char *const *item = ceiling_list(ceiling, file, key); *item; item++)
            if (strcasecmp(*item, name) == 0)
                return ceiling_verdict(ceiling, file->path);
    return NULL;
}

const char *ceiling_on_plugin_by_name(const struct ceiling *ceiling, const char *name)
{
    return on_listed(ceiling, "deny-plugins", name);
}

static bool closes_user_plugins(const struct document *file)
{
    const struct json *permitted = json_get(file->root, "user-plugins");
    return permitted && !json_true(permitted);
}

const char *ceiling_on_plugin(const struct ceiling *ceiling, const char *name, bool system)
{
    EACH_FILE (file, ceiling)
        if ((!system && closes_user_plugins(file)) ||
            (json_get(file->root, "allow-plugins") &&
             !list_has(ceiling_list(ceiling, file, "allow-plugins"), name)))
            return ceiling_verdict(ceiling, file->path);
    return ceiling_on_plugin_by_name(ceiling, name);
}

const char *ceiling_on_option(const struct ceiling *ceiling, const char *name)
{
    EACH_FILE (file, ceiling)
        if ((text_equal(name, "network") && json_get(file->root, "only-hosts")) ||
            (text_equal(name, "plugin-dir") && closes_user_plugins(file)))
            return ceiling_verdict(ceiling, file->path);
    return on_listed(ceiling, "forbid", name);
}

static const struct value *enforced_value(const struct setting *setting)
{
    const struct value *value = setting_strongest(setting);
    return value && value->layer == LAYER_ORGANISATION ? value : NULL;
}

const char *ceiling_on_value(const struct ceiling *ceiling, const struct settings *settings,
                             const struct option *option, const struct value *value)
{
    if (!ceiling->count)
        return NULL;
    bool on = option->type == OPTION_LIST || !text_equal(value->text, "false");
    const char *name = on ? option->name : arena_printf(ceiling->arena, "no-%s", option->name);
    const char *verdict = ceiling_on_option(ceiling, name);
    bool loosens = on == !(option->flags & TIGHTENS_ON);
    if (!verdict && option->counts_as && loosens && value_cause(value).user)
        verdict = ceiling_on_option(ceiling, option->counts_as);
    for (size_t i = 0; !verdict && i < settings->count; i++) {
        const struct setting *other = settings->all[i];
        if (text_equal(other->option.excludes, name) && enforced_value(other) &&
            setting_is_on(other))
            verdict = ceiling_verdict(ceiling, enforced_value(other)->origin);
    }
    return verdict || !on || option->flags & PASSIVE ? verdict : option->denied;
}

int ceiling_enforce(const struct ceiling *ceiling, struct settings *settings, const char *command)
{
    EACH_FILE (file, ceiling)
        if (layer_apply(settings, file, json_get(file->root, "enforce"), LAYER_ORGANISATION,
                        command) < 0)
            return FAILED;
    return 0;
}

static int filter(const struct ceiling *ceiling, const struct settings *settings,
                  struct setting *setting)
{
    const struct option *option = &setting->option;
    bool list = option->type == OPTION_LIST;
    for (size_t i = setting->count; i-- > 0;) {
        struct value *value = &setting->values[i];
        if (value->layer == LAYER_ORGANISATION)
            continue;
        const struct value *enforced =
            list || option->flags & LIMIT ? NULL : enforced_value(setting);
        const char *verdict = !enforced ? ceiling_on_value(ceiling, settings, option, value)
                              : text_equal(value->text, enforced->text)
                                  ? NULL
                                  : ceiling_verdict(ceiling, enforced->origin);
        if (!verdict && !list)
            break;
        if (!verdict)
            continue;
        /* To run without a wall that the user asked for would not be the safe side. */
        struct cause cause = value_cause(value);
        cause.typed |= verdict == option->denied && option->flags & (TIGHTENS_ON | PROTECTS);
        bool off = !list && text_equal(value->text, "false");
        if (ceiling_object(ceiling, cause, verdict, "--%s%s", off ? "no-" : "", option->name) < 0)
            return FAILED;
        memmove(value, value + 1, (setting->count-- - i) * sizeof *value);
    }
    return 0;
}

/* A switch that is left in the forbidden position, by its default, is turned. */
static int turn_default(const struct ceiling *ceiling, const struct document *file,
                        struct settings *settings, const char *name)
{
    bool negated = !settings_find(settings, name) && text_after(name, "no-");
    struct setting *setting = settings_find(settings, negated ? name + 3 : name);
    if (!setting) {
        /* A plugin's option may be missing from this machine, but not the core's. */
        const char *nearest = text_nearest(name, settings_names(settings, 0));
        if (!nearest || settings_find(settings, nearest)->option.plugin)
            return 0;
        return fail_at(file, json_get(file->root, "forbid")->place,
                       "unknown option \"%s\"; did you mean \"%s\"?", name, nearest);
    }
    enum option_type type = setting->option.type;
    if (!setting->count && setting_is_on(setting) != negated &&
        (type == OPTION_SWITCH || type == OPTION_OPTIONAL))
        setting_add(ceiling->arena, setting,
                    (struct value){negated ? "true" : "false", LAYER_ORGANISATION, file->path});
    return 0;
}

int ceiling_filter(const struct ceiling *ceiling, struct settings *settings)
{
    for (size_t i = 0; ceiling->count && i < settings->count; i++)
        if (filter(ceiling, settings, settings->all[i]) < 0)
            return FAILED;
    EACH_FILE (file, ceiling)
        for (const char *const *name = ceiling_list(ceiling, file, "forbid"); *name; name++)
            if (turn_default(ceiling, file, settings, *name) < 0)
                return FAILED;
    return 0;
}
