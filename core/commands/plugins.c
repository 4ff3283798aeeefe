/* `hutch plugins`: the list, `show`, and `run`. */
#include "loader/plugins.h"

#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "plan/print.h"

static void write_json(struct buffer *out, const struct plugin *plugin)
{
    auto_arena struct arena scratch = {0};
    struct strings options = {0};
    JSON_EACH (row, json_get(plugin->manifest.root, "options"))
        strings_add(&scratch, &options, json_get(row, "name")->text);
    add_object(
        out,
        "\"name\":\"%s\",\"summary\":%s,\"risk\":%s,\"folder\":%s,\"denied\":%s,\"options\":%s",
        plugin->name, quoted(&scratch, plugin_text(plugin, "summary")),
        quoted(&scratch, plugin_text(plugin, "risk")), quoted(&scratch, plugin->folder),
        quoted(&scratch, plugin->denied), quoted_list(&scratch, strings_list(&options)));
}

static void write_text(struct buffer *out, const struct plugin *plugin)
{
    add_line(out, "%-14s %s", plugin->name, plugin_text(plugin, "summary"));
    add_line(out, "%-14s Risk: %s", "", plugin_text(plugin, "risk"));
    if (!plugin->system)
        add_line(out, "%-14s From %s", "", plugin->folder);
    if (plugin->denied)
        add_line(out, "%-14s Denied: it is %s", "", plugin->denied);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct plugin *const *)a)->name, (*(struct plugin *const *)b)->name);
}

static int list(struct launch *launch)
{
    bool json = settings_on(&launch->settings, "json");
    auto_buffer struct buffer out = {0};
    if (launch->loader.catalog.count)
        qsort((void *)launch->loader.catalog.all, launch->loader.catalog.count, sizeof(void *),
              by_name);
    else if (!json)
        say("no plugin is installed in %s", launch->places.system_plugins);
    buffer_add_text(&out, json ? "{\"version\":1,\"plugins\":[" : "");
    EACH_PLUGIN (plugin, &launch->loader)
        (json ? write_json : write_text)(&out, plugin);
    buffer_add_text(&out, json ? "]}\n" : "");
    return print_buffer(&out);
}

static struct plugin *named(struct launch *launch, const char *name)
{
    struct plugin *plugin = catalog_find(&launch->loader.catalog, name);
    if (!plugin)
        say("the plugin \"%s\" is %s; see hutch plugins", name,
            list_has(launch->settings.broken, name) ? "broken" : "not installed");
    return plugin;
}

/* Says what a plugin implies, and lists it with the plugins that this brings in, at any remove. */
static void add_implied(struct buffer *out, const struct settings *settings, struct strings *names)
{
    for (size_t at = 0; at < names->count; at++)
        for (size_t i = 0; i < settings->count; i++) {
            const struct setting *setting = settings->all[i];
            const char *owner = setting->option.plugin;
            EACH_VALUE (value, setting) {
                if (!value->implier || !text_equal(value->origin, names->items[at]))
                    continue;
                add_line(out, "%-14s Implies --%s %s", "", setting->option.name,
                         setting_shown(settings->arena, setting, value->text));
                if (owner && !list_has(names->items, owner))
                    strings_add(settings->arena, names, owner);
            }
        }
}

static int show(struct launch *launch, const char *name)
{
    struct plugin *plugin = named(launch, name);
    if (!plugin)
        return FAILED;
    plugin->needed = true;
    if (plugin_load(plugin) < 0)
        return FAILED;
    struct setting *own = settings_find(&launch->settings, name);
    if (own && text_equal(own->option.plugin, name) && !own->count &&
        (own->option.type == OPTION_SWITCH || own->option.type == OPTION_OPTIONAL))
        setting_add(&launch->arena, own, (struct value){"true", LAYER_USER, "plugins show"});
    if (launch_settle(launch) < 0 || launch_plan(launch) < 0)
        return FAILED;
    auto_buffer struct buffer out = {0};
    write_text(&out, plugin);
    struct strings names = {0};
    strings_add(&launch->arena, &names, name);
    add_implied(&out, &launch->settings, &names);
    buffer_add_text(&out, "\n");
    plan_write_table(&out, &launch->plan, names.items);
    return print_buffer(&out);
}

static int run(struct launch *launch, const char *name, const char *const *arguments)
{
    struct plugin *plugin = named(launch, name);
    /* The project's file says how to launch, which is not what this is. */
    setting_add(&launch->arena, settings_find(&launch->settings, "clean"),
                (struct value){"true", LAYER_TYPED, "core"});
    if (!plugin || launch_settle(launch) < 0 || plugin_load(plugin) < 0)
        return FAILED;
    if (!plugin->hooks.command)
        return fail("the plugin \"%s\" has no subcommand", name);
    launch->loader.phase = PHASE_COMMAND;
    int32_t status = plugin->hooks.command(&plugin->handle, arguments);
    return status < 0 ? plugin_returned(plugin, "its subcommand", status) : status;
}

int command_of_plugin(struct launch *launch)
{
    return run(launch, launch->arguments.subcommand, strings_list(&launch->arguments.words));
}

int command_plugins(struct launch *launch)
{
    const struct strings *words = &launch->arguments.words;
    if (words->count == 0)
        return list(launch);
    if (words->count >= 2 && text_equal(words->items[0], "run"))
        return run(launch, words->items[1], words->items + 2);
    if (words->count == 2 && text_equal(words->items[0], "show"))
        return show(launch, words->items[1]);
    if (words->count == 2 && text_equal(words->items[0], "check"))
        return command_plugins_check(&launch->loader, words->items[1]);
    if (words->count == 2 && text_equal(words->items[0], "new"))
        return command_plugins_new(&launch->loader, words->items[1]);
    return expect_operands(&launch->arguments, 0);
}
