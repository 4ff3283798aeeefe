#include "loader/plugins.h"

#include <string.h>

#include "base/texts.h"
#include "base/work.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "loader/grants.h"
#include "loader/object.h"
#include "plan/stages.h"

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
    struct loader *loader = plugin->loader;
    struct arena *arena = loader->catalog.arena;
    if (!loader->catalog.ceiling->count)
        return NULL;
    const char *file = path_name(path_real(arena, path));
    const char *verdict = ceiling_on_plugin_by_name(loader->catalog.ceiling,
                                                    arena_copy(arena, file, strcspn(file, ".")));
    EACH_PLUGIN (other, loader)
        if (!verdict && !plugin->system && other->denied &&
            same_contents(path, plugin_file(arena, other, ".so")))
            verdict = other->denied;
    return verdict;
}

int plugin_load(struct plugin *plugin)
{
    if (plugin->loaded)
        return 0;
    const char *path = plugin_file(plugin->loader->catalog.arena, plugin, ".so");
    const char *verdict = plugin->denied ? plugin->denied : denied_as_alias(plugin, path);
    if (verdict)
        return ceiling_refuse(plugin->loader->catalog.ceiling, plugin->folder, verdict,
                              "the plugin \"%s\"", plugin->name);
    bool has_code = !json_get(plugin->manifest.root, "grants") || path_exists(path);
    if (has_code && object_open(path, plugin->loader->calls, &plugin->hooks) < 0)
        return FAILED;
    plugin->handle.host = plugin->loader->calls;
    plugin->loaded = true;
    return 0;
}

int plugin_returned(struct plugin *plugin, const char *hook, int32_t result)
{
    struct loader *loader = plugin->loader;
    if (result < 0 && !loader->failed)
        report(-result, "the plugin \"%s\" failed in %s", plugin->name, hook);
    loader->failed |= result < 0;
    return loader->failed ? FAILED : 0;
}

/* The option that has the plugin's own name, or NULL. */
static struct setting *own_switch(const struct plugin *plugin)
{
    struct setting *setting = settings_find(plugin->loader->settings, plugin->name);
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
    struct loader *loader = plugin->loader;
    const char *policy = NULL,
               *path = path_expand(loader->catalog.arena, document->path,
                                   loader->plan->places->home, loader->plan->places->project);
    int32_t result =
        plugin->hooks.translate(&plugin->handle, path, document->text, document->size, &policy);
    if (plugin_returned(plugin, "translate", result) < 0)
        return FAILED;
    plugin->needed = true;
    return document_parse(loader->catalog.arena, document, policy, policy ? strlen(policy) : 0);
}

/* One of its options that is on and activates it, or NULL. */
static const struct setting *activating_option(const struct plugin *plugin, bool by_default)
{
    JSON_EACH (row, json_get(plugin->manifest.root, "options")) {
        const struct setting *setting =
            settings_find(plugin->loader->settings, json_string(json_get(row, "name")));
        if (!(setting->option.flags & PASSIVE) && setting_is_on(setting) &&
            (setting->count || by_default))
            return setting;
    }
    return NULL;
}

static bool has_no_default(const struct plugin *plugin)
{
    return plugin->denied || (settings_on(plugin->loader->settings, "lockdown") &&
                              !json_true(json_get(plugin->manifest.root, "protects")));
}

static int check_numbers(const struct settings *settings)
{
    uint64_t number = 0;
    for (size_t i = 0; i < settings->count; i++)
        if (settings->all[i]->option.flags & NUMERIC)
            EACH_VALUE (value, settings->all[i])
                if (!text_number(value->text, INT64_MAX, &number))
                    return fail("--%s %s (%s): expected a whole number",
                                settings->all[i]->option.name, value->text, value->origin);
    return 0;
}

int plugins_settle(struct loader *loader)
{
    if (check_numbers(loader->settings) < 0)
        return FAILED;
    EACH_PLUGIN (plugin, loader) {
        struct setting *setting = own_switch(plugin);
        if (setting && has_no_default(plugin) && !activating_option(plugin, false))
            setting->option.fallback = NULL;
    }
    return 0;
}

static bool serves_command(const struct plugin *plugin)
{
    struct loader *loader = plugin->loader;
    struct arena *arena = loader->catalog.arena;
    const char *command = path_name(loader->plan->command[0]);
    if (list_has(plugin_list(arena, plugin, "commands"), command))
        return true;
    if (!json_true(json_get(plugin->manifest.root, "presets")))
        return false;
    const char *preset = arena_printf(arena, "%s/%s.json", plugin->name, command);
    /* A user's presets may say something about every launch. */
    return path_exists(path_join(arena, plugin->folder, preset)) ||
           path_exists(path_join(arena, loader->plan->places->config, plugin->name));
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
    struct loader *loader = plugin->loader;
    for (const char *const *name = plugin_list(loader->catalog.arena, plugin, "needs"); *name;
         name++) {
        struct plugin *other = catalog_find(&loader->catalog, *name);
        if (other && other->denied)
            return ceiling_refuse(loader->catalog.ceiling, plugin->name, other->denied,
                                  "the plugin \"%s\"", *name);
        if (!other || is_switched_off(other))
            return fail("the plugin \"%s\" needs the plugin \"%s\", which is %s", plugin->name,
                        *name, other ? "off" : "not installed");
        other->needed = true;
    }
    return 0;
}

struct cause plugin_cause(const struct plugin *plugin)
{
    const struct setting *asked = activating_option(plugin, false);
    bool typed = asked && value_cause(setting_strongest(asked)).typed;
    return (struct cause){
        typed ? arena_printf(plugin->loader->catalog.arena, "--%s", asked->option.name)
              : plugin->name,
        !plugin->system, typed};
}

/* Returns whether it had grants to set. */
static int activate(struct plugin *plugin)
{
    plugin->cause = plugin_cause(plugin);
    if (mark_needs(plugin) < 0)
        return FAILED;
    if (plugin->granted || !json_get(plugin->manifest.root, "grants"))
        return 0;
    plugin->granted = true;
    return plugin_load(plugin) < 0 || grants_apply(plugin) < 0 ? FAILED : 1;
}

int plugins_grant(struct loader *loader)
{
    EACH_PLUGIN (plugin, loader)
        if (json_get(plugin->manifest.root, "grants") && is_active(plugin) && activate(plugin) < 0)
            return FAILED;
    return 0;
}

static int call_planning_hook(struct plugin *plugin, const char *name, int32_t (*hook)(hutch *h))
{
    if (!hook)
        return 0;
    struct cause own = plugin->cause;
    int32_t result = hook(&plugin->handle);
    plugin->cause = own;
    return plugin_returned(plugin, name, result);
}

int plugins_plan(struct loader *loader)
{
    /* Each is judged at its turn, since those ahead of it may have implied its options. */
    EACH_PLUGIN (plugin, loader) {
        if (!is_active(plugin))
            continue;
        plugin->active = true;
        strings_add(loader->catalog.arena, &loader->plan->plugins, plugin->name);
        int late = activate(plugin);
        if (late < 0 || (late && (plan_maps(loader->plan, loader->settings) < 0 ||
                                  plan_masks(loader->plan, loader->settings) < 0)))
            return FAILED;
        if (plugin_load(plugin) < 0 || call_planning_hook(plugin, "plan", plugin->hooks.plan) < 0)
            return FAILED;
        if (plugin->hooks.map_ids && loader->mapper)
            return fail("%s and %s both map the sandbox's ids", loader->mapper->name, plugin->name);
        loader->mapper = plugin->hooks.map_ids ? plugin : loader->mapper;
    }
    return 0;
}

int plugins_planned(struct loader *loader)
{
    EACH_PLUGIN (plugin, loader)
        if (plugin->active && call_planning_hook(plugin, "planned", plugin->hooks.planned) < 0)
            return FAILED;
    return 0;
}

void plugins_tell_refusal(struct loader *loader, const char *reason)
{
    struct arena *arena = loader->plan->arena;
    const char *event =
        arena_printf(arena, "{\"event\":\"forbidden\",\"reason\":%s,\"project\":%s}",
                     quoted(arena, reason), quoted(arena, loader->plan->places->project));
    loader->phase = PHASE_COMMAND;
    EACH_PLUGIN (plugin, loader) {
        plugin->loader = loader;
        if (json_true(json_get(plugin->manifest.root, "hears-refusals")) && !plugin->denied &&
            activating_option(plugin, true) && plugin_load(plugin) == 0 && plugin->hooks.event)
            plugin->hooks.event(&plugin->handle, "forbidden", event);
    }
}

int plugins_prepare(struct loader *loader)
{
    loader->phase = PHASE_PREPARE;
    EACH_PLUGIN (plugin, loader) {
        plugin->prepared = plugin->active;
        if (plugin->active && plugin->hooks.prepare &&
            plugin_returned(plugin, "prepare", plugin->hooks.prepare(&plugin->handle)) < 0)
            return FAILED;
    }
    work_finish(loader->loop);
    return loader->failed ? FAILED : 0;
}

int plugins_finish(struct loader *loader)
{
    loader->phase = PHASE_FINISH;
    EACH_PLUGIN (plugin, loader)
        if (plugin->prepared && plugin->hooks.finish)
            plugin_returned(plugin, "finish", plugin->hooks.finish(&plugin->handle));
    return loader->failed ? FAILED : 0;
}

bool loader_shows(const struct loader *loader, uint32_t level)
{
    if (level == HUTCH_DETAIL)
        return settings_on(loader->settings, "verbose");
    return level != HUTCH_NOTE || !settings_on(loader->settings, "quiet");
}
