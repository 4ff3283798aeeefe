#include "loader/grants.h"

#include "helpers/path.h"
#include "loader/plugins.h"
#include "plan/stages.h"
#include "policy/layer.h"

static struct value implied_by(const struct plugin *plugin, const char *text)
{
    struct arena *arena = plugin->loader->catalog.arena;
    struct cause *cause = arena_alloc(arena, sizeof *cause);
    *cause = plugin->cause;
    return (struct value){arena_strdup(arena, text), LAYER_IMPLIED, plugin->name, cause};
}

/* Why a plugin cannot set an option, or NULL. */
static const char *obstacle(const struct plugin *plugin, const struct option *option,
                            unsigned settable)
{
    if (option->plugin)
        return plugin_precedes(plugin, option->plugin)
                   ? NULL
                   : "missing from its \"needs\" and \"before\"";
    return option->flags & settable ? NULL : "for users alone";
}

int grants_imply(struct plugin *plugin, const char *option, const char *text, bool optional)
{
    struct loader *loader = plugin->loader;
    struct setting *setting = settings_find(loader->settings, option);
    const char *why = setting ? obstacle(plugin, &setting->option, IMPLIABLE)
                              : "not offered by any installed plugin";
    if (why && optional)
        return setting ? -EACCES : -ENOENT;
    if (why)
        return fail("the plugin \"%s\" needs --%s, which is %s", plugin->name, option, why);
    const struct ceiling *ceiling = loader->catalog.ceiling;
    struct value value = implied_by(plugin, text);
    const char *verdict = ceiling_on_value(ceiling, loader->settings, &setting->option, &value);
    if (verdict)
        return optional ? -EACCES : ceiling_refuse(ceiling, plugin->name, verdict, "--%s", option);
    setting_add(loader->catalog.arena, setting, value);
    return 0;
}

/* Fills settings of their own with the grants. */
static int read_grants(const struct plugin *plugin, struct settings *grants)
{
    struct loader *loader = plugin->loader;
    const char *const *command = loader->plan->command;
    settings_init(grants, loader->catalog.arena);
    if (catalog_declare(&loader->catalog, grants) < 0 ||
        layer_apply(grants, &plugin->manifest, json_get(plugin->manifest.root, "grants"),
                    LAYER_IMPLIED, command ? path_name(*command) : NULL) < 0)
        return FAILED;
    for (size_t i = 0; i < grants->count; i++) {
        const struct setting *setting = grants->all[i];
        if (setting->count && !setting->option.plugin &&
            obstacle(plugin, &setting->option, IMPLIABLE | GRANTABLE))
            return fail("%s: \"%s\" is for users alone", setting->values->origin,
                        setting->option.name);
    }
    return 0;
}

int grants_check(const struct plugin *plugin)
{
    return read_grants(plugin, &(struct settings){0});
}

static const char *missing_path(struct plan *plan, const struct settings *grants)
{
    for (const char *const *key = LIST("map", "rw-map"); *key; key++)
        EACH_VALUE (value, settings_find(grants, *key)) {
            const char *target = NULL, *source = plan_split_map(plan, value->text, &target);
            if (!path_exists(source))
                return source;
        }
    return NULL;
}

static int grant(struct plugin *plugin, struct setting *setting, const char *text)
{
    struct loader *loader = plugin->loader;
    const struct option *option = &setting->option;
    struct value value = implied_by(plugin, text);
    /* A bundled plugin's paths, variables and hosts are its own, as if its code had added them. */
    bool own = plugin->system && !option->plugin && option->type == OPTION_LIST;
    const char *verdict =
        own ? NULL : ceiling_on_value(loader->catalog.ceiling, loader->settings, option, &value);
    if (verdict)
        return ceiling_object(loader->catalog.ceiling, plugin->cause, verdict, "--%s",
                              option->name);
    setting_add(loader->catalog.arena, setting, value);
    return 0;
}

int grants_apply(struct plugin *plugin)
{
    struct settings grants;
    if (read_grants(plugin, &grants) < 0)
        return FAILED;
    const char *missing = missing_path(plugin->loader->plan, &grants);
    if (missing) {
        const char *advice = plugin_text(plugin, "missing");
        say("--%s: %s does not exist%s%s", plugin->name, missing, advice ? "; " : "",
            advice ? advice : "");
        return plugin->cause.typed ? FAILED : 0;
    }
    for (size_t i = 0; i < grants.count; i++)
        EACH_VALUE (value, grants.all[i])
            if (grant(plugin, settings_find(plugin->loader->settings, grants.all[i]->option.name),
                      value->text) < 0)
                return FAILED;
    return 0;
}
