#include "loader/plugins.h"

#include <string.h>

#include "helpers/file.h"
#include "helpers/path.h"
#include "loader/host.h"
#include "loader/object.h"

enum { OBJECT_SIZE_MAX = 64 << 20 };

static bool same_contents(const char *a, const char *b)
{
    auto_arena struct arena scratch = {0};
    char *first = NULL, *second = NULL;
    size_t size = 0, other_size = 0;
    return file_read(&scratch, a, 0, OBJECT_SIZE_MAX, &first, &size) == 0 &&
           file_read(&scratch, b, 0, size, &second, &other_size) == 0 && size == other_size &&
           memcmp(first, second, size) == 0;
}

/* A link to a denied plugin's file, or a copy of it, is denied as well. */
static const char *denied_as_alias(const struct plugin *plugin, const char *path)
{
    struct launch *launch = plugin->launch;
    struct arena *arena = &launch->arena;
    if (!launch->ceiling.count)
        return NULL;
    const char *file = path_name(path_real(arena, path));
    const char *verdict =
        ceiling_on_plugin_by_name(&launch->ceiling, arena_copy(arena, file, strcspn(file, ".")));
    EACH_PLUGIN (other, launch)
        if (!verdict && !plugin->system && other->denied &&
            same_contents(path, plugin_file(arena, other, ".so")))
            verdict = other->denied;
    return verdict;
}

int plugin_load(struct plugin *plugin)
{
    if (plugin->loaded)
        return 0;
    const char *path = plugin_file(&plugin->launch->arena, plugin, ".so");
    const char *verdict = plugin->denied ? plugin->denied : denied_as_alias(plugin, path);
    if (verdict)
        return fail("the plugin \"%s\" is %s", plugin->name, verdict);
    if (object_open(path, &plugin->hooks) < 0)
        return FAILED;
    plugin->handle.host = &host_table;
    plugin->loaded = true;
    return 0;
}

int plugin_returned(struct plugin *plugin, const char *hook, int32_t result)
{
    struct launch *launch = plugin->launch;
    if (result < 0 && !launch->failed)
        report(-result, "the plugin \"%s\" failed in %s", plugin->name, hook);
    launch->failed |= result < 0;
    return launch->failed ? FAILED : 0;
}

const char *plugin_folder(const struct plugin *plugin, const char *parent)
{
    return path_join(&plugin->launch->arena, parent, plugin->name);
}

/* The option that has the plugin's own name, or NULL. */
static struct setting *own_switch(const struct plugin *plugin)
{
    struct setting *setting = settings_find(&plugin->launch->settings, plugin->name);
    return setting && text_equal(setting->option.plugin, plugin->name) ? setting : NULL;
}

static bool is_switched_off(const struct plugin *plugin)
{
    const struct setting *setting = own_switch(plugin);
    return setting && setting->count && !setting_is_on(setting);
}

int plugin_translate(struct plugin *plugin, struct document *document)
{
    if (is_switched_off(plugin))
        return 0;
    if (plugin->denied) {
        say("%s is not read: the plugin \"%s\" is %s", document->path, plugin->name,
            plugin->denied);
        return 0;
    }
    if (plugin_load(plugin) < 0)
        return FAILED;
    if (!plugin->hooks.translate)
        return fail("the plugin \"%s\" has no hook to translate %s", plugin->name, document->path);
    struct launch *launch = plugin->launch;
    const char *policy = NULL, *path = path_expand(&launch->arena, document->path,
                                                   launch->places.home, launch->places.project);
    int32_t result =
        plugin->hooks.translate(&plugin->handle, path, document->text, document->size, &policy);
    if (plugin_returned(plugin, "translate", result) < 0)
        return FAILED;
    plugin->needed = true;
    return document_parse(&launch->arena, document, policy, policy ? strlen(policy) : 0);
}

/* One of its options that is on and activates it, or NULL. */
static const struct setting *activating_option(const struct plugin *plugin, bool by_default)
{
    JSON_EACH (row, json_get(plugin->manifest.root, "options")) {
        const struct setting *setting =
            settings_find(&plugin->launch->settings, json_string(json_get(row, "name")));
        if (!(setting->option.flags & PASSIVE) && setting_is_on(setting) &&
            (setting->count || by_default))
            return setting;
    }
    return NULL;
}

static bool has_no_default(const struct plugin *plugin)
{
    return plugin->denied || (settings_on(&plugin->launch->settings, "lockdown") &&
                              !json_true(json_get(plugin->manifest.root, "protects")));
}

int plugins_settle(struct launch *launch)
{
    EACH_PLUGIN (plugin, launch) {
        const struct setting *asked = activating_option(plugin, false);
        if (asked && plugin->denied)
            return fail("--%s (%s) needs the plugin \"%s\", which is %s", asked->option.name,
                        setting_strongest(asked)->origin, plugin->name, plugin->denied);
        struct setting *setting = own_switch(plugin);
        if (setting && !asked && has_no_default(plugin))
            setting->option.fallback = NULL;
    }
    return 0;
}

static bool serves_command(const struct plugin *plugin)
{
    struct launch *launch = plugin->launch;
    struct arena *arena = &launch->arena;
    const char *command = path_name(launch->command[0]);
    if (list_has(plugin_list(arena, plugin, "commands"), command))
        return true;
    if (!json_true(json_get(plugin->manifest.root, "presets")))
        return false;
    const char *preset = arena_printf(arena, "%s/%s.json", plugin->name, command);
    return path_exists(path_join(arena, plugin->folder, preset)) ||
           path_exists(path_join(arena, launch->places.config, preset));
}

static bool is_active(const struct plugin *plugin)
{
    if (is_switched_off(plugin))
        return false;
    if (plugin->needed || activating_option(plugin, false))
        return true;
    return !has_no_default(plugin) && (activating_option(plugin, true) || serves_command(plugin));
}

static int mark_needs(const struct plugin *plugin)
{
    struct launch *launch = plugin->launch;
    for (const char *const *name = plugin_list(&launch->arena, plugin, "needs"); *name; name++) {
        struct plugin *other = catalog_find(&launch->catalog, *name);
        if (!other || other->denied || is_switched_off(other))
            return fail("the plugin \"%s\" needs the plugin \"%s\", which is %s", plugin->name,
                        *name,
                        !other          ? "not installed"
                        : other->denied ? other->denied
                                        : "off");
        other->needed = true;
    }
    return 0;
}

int plugins_plan(struct launch *launch)
{
    /* Each is judged at its turn, since those ahead of it may have implied its options. */
    EACH_PLUGIN (plugin, launch) {
        if (!is_active(plugin))
            continue;
        plugin->active = true;
        strings_add(&launch->arena, &launch->plan.plugins, plugin->name);
        if (mark_needs(plugin) < 0 || plugin_load(plugin) < 0)
            return FAILED;
        if (plugin->hooks.plan &&
            plugin_returned(plugin, "plan", plugin->hooks.plan(&plugin->handle)) < 0)
            return FAILED;
    }
    return 0;
}

int plugins_prepare(struct launch *launch)
{
    launch->phase = PHASE_PREPARE;
    EACH_PLUGIN (plugin, launch) {
        plugin->prepared = plugin->active;
        if (plugin->active && plugin->hooks.prepare &&
            plugin_returned(plugin, "prepare", plugin->hooks.prepare(&plugin->handle)) < 0)
            return FAILED;
    }
    return 0;
}

int plugins_finish(struct launch *launch)
{
    launch->phase = PHASE_FINISH;
    EACH_PLUGIN (plugin, launch)
        if (plugin->prepared && plugin->hooks.finish)
            plugin_returned(plugin, "finish", plugin->hooks.finish(&plugin->handle));
    return launch->failed ? FAILED : 0;
}
