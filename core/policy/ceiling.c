#include "policy/ceiling.h"

#include <strings.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/glob.h"
#include "helpers/path.h"
#include "policy/layer.h"

#define EACH_FILE(file, ceiling)                                                                   \
    for (const struct document *file = (ceiling)->files; file && file->path; file++)

static const char *const *listed(const struct ceiling *ceiling, const struct document *file,
                                 const char *key)
{
    return json_strings(ceiling->arena, json_get(file->root, key));
}

static const char *verdict(const struct ceiling *ceiling, const struct document *file)
{
    const char *contact = json_string(json_get(file->root, "contact"));
    EACH_FILE (other, ceiling)
        contact = contact ? contact : json_string(json_get(other->root, "contact"));
    return arena_printf(ceiling->arena, "forbidden by %s%s%s", file->path, contact ? "; ask " : "",
                        contact ? contact : "");
}

int ceiling_add(struct ceiling *ceiling, const char *path)
{
    static const struct field fields[] = {
        {"version", SHAPE_NUMBER},
        {"deny-plugins", SHAPE_STRINGS},
        {"allow-plugins", SHAPE_STRINGS},
        {"user-plugins", SHAPE_BOOLEAN},
        {"forbid", SHAPE_STRINGS},
        {"never-map", SHAPE_STRINGS},
        {"enforce", SHAPE_OBJECT},
        {"contact", SHAPE_STRING},
        {0},
    };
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
    for (const char *const *item = listed(ceiling, file, "never-map"); *item; item++)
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

int ceiling_load(struct ceiling *ceiling, struct arena *arena)
{
    *ceiling = (struct ceiling){.arena = arena};
    const char *folder = CEILING_FOLDER "/policy.d";
    int found = check_owner(CEILING_FOLDER);
    if (found <= 0)
        return found;
    if (add_if_present(ceiling, CEILING_FOLDER "/policy.json") < 0)
        return FAILED;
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

static const char *on_listed(const struct ceiling *ceiling, const char *key, const char *name)
{
    EACH_FILE (file, ceiling)
        for (const char *const *item = listed(ceiling, file, key); *item; item++)
            if (strcasecmp(text_after(*item, "--") ? *item + 2 : *item, name) == 0)
                return verdict(ceiling, file);
    return NULL;
}

const char *ceiling_on_plugin_by_name(const struct ceiling *ceiling, const char *name)
{
    return on_listed(ceiling, "deny-plugins", name);
}

const char *ceiling_on_plugin(const struct ceiling *ceiling, const char *name)
{
    EACH_FILE (file, ceiling)
        if (json_get(file->root, "allow-plugins") &&
            !list_has(listed(ceiling, file, "allow-plugins"), name))
            return verdict(ceiling, file);
    return ceiling_on_plugin_by_name(ceiling, name);
}

const char *ceiling_on_user_plugins(const struct ceiling *ceiling)
{
    EACH_FILE (file, ceiling) {
        const struct json *permitted = json_get(file->root, "user-plugins");
        if (permitted && !json_true(permitted))
            return verdict(ceiling, file);
    }
    return NULL;
}

const char *ceiling_on_option(const struct ceiling *ceiling, const char *name)
{
    return on_listed(ceiling, "forbid", name);
}

const struct never_mapped *ceiling_never_mapped(const struct ceiling *ceiling,
                                                const char *const *homes)
{
    struct arena *arena = ceiling->arena;
    struct never_mapped *all = NULL;
    size_t count = 0;
    EACH_FILE (file, ceiling)
        for (const char *const *item = listed(ceiling, file, "never-map"); *item; item++)
            for (const char *const *home = homes; *home; home++)
                *ARENA_PUSH(arena, all, count) =
                    (struct never_mapped){path_real(arena, path_expand(arena, *item, *home, "/")),
                                          verdict(ceiling, file)};
    return all ? all : arena_alloc(arena, sizeof *all);
}

static int forbid(const struct ceiling *ceiling, const struct document *file,
                  struct settings *settings, const char *name)
{
    name += text_after(name, "--") ? 2 : 0;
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
    const struct value *given = setting_strongest(setting);
    if (setting_is_on(setting) == negated)
        return 0;
    if (given)
        return fail("--%s (%s) is %s", name, given->origin, verdict(ceiling, file));
    if (setting->option.type == OPTION_SWITCH || setting->option.type == OPTION_OPTIONAL)
        setting_add(ceiling->arena, setting,
                    (struct value){negated ? "true" : "false", LAYER_ORGANISATION, file->path});
    return 0;
}

/* Typing against an enforced value is refused. Another layer's value only gives way. */
static int check_enforced(const struct ceiling *ceiling, const struct document *file,
                          const struct setting *setting)
{
    const struct value *enforced = setting_strongest(setting);
    if (!enforced || enforced->layer != LAYER_ORGANISATION || setting->option.flags & LIMIT ||
        setting->option.type == OPTION_LIST)
        return 0;
    EACH_VALUE (value, setting)
        if (value->layer >= LAYER_TYPED && !text_equal(value->text, enforced->text))
            return fail("changing \"%s\" to %s (%s) is %s", setting->option.name, value->text,
                        value->origin, verdict(ceiling, file));
    return 0;
}

int ceiling_apply(const struct ceiling *ceiling, struct settings *settings, const char *command)
{
    EACH_FILE (file, ceiling)
        for (const char *const *name = listed(ceiling, file, "forbid"); *name; name++)
            if (forbid(ceiling, file, settings, *name) < 0)
                return FAILED;
    EACH_FILE (file, ceiling) {
        const struct json *enforce = json_get(file->root, "enforce");
        if (layer_apply(settings, file, enforce, LAYER_ORGANISATION, command) < 0)
            return FAILED;
        for (size_t i = 0; i < settings->count; i++)
            if (check_enforced(ceiling, file, settings->all[i]) < 0)
                return FAILED;
    }
    return 0;
}
