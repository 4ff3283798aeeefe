/* `hutch status`: each effective setting with its origin, the active plugins, and the walls. */
#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "jail/landlock.h"
#include "loader/plugins.h"

enum { COLUMNS = 3 };

/* A list of rows, which is written as text or as an array of objects. */
struct section {
    struct buffer *out;
    bool json;
    const char *const *keys;
};

static struct section begin(struct buffer *out, bool json, const char *name,
                            const char *const *keys)
{
    if (json)
        buffer_printf(out, "%s\"%s\":[",
                      text_ends(out->bytes, "[") || text_ends(out->bytes, "}") ? "]," : ",", name);
    else
        add_line(out, "%s:", name);
    return (struct section){out, json, keys};
}

static void row(const struct section *section, const char *const cells[static COLUMNS])
{
    auto_arena struct arena scratch = {0};
    const char *const *keys = section->keys;
    if (section->json)
        add_object(section->out, "\"%s\":%s,\"%s\":%s,\"%s\":%s", keys[0],
                   quoted(&scratch, cells[0]), keys[1], quoted(&scratch, cells[1]), keys[2],
                   quoted(&scratch, cells[2]));
    else
        add_line(section->out, "  %-20s %-28s %s", cells[0], cells[1], cells[2]);
}

static void write_files(const struct section *section, const struct launch *launch)
{
    for (size_t i = 0; i < launch->file_count; i++) {
        enum layer layer = launch->files[i].layer;
        if (launch->files[i].document.text)
            row(section,
                LIST(layer == LAYER_USER ? "user" : "project", launch->files[i].document.path,
                     layer == LAYER_UNTRUSTED ? "untrusted" : "trusted"));
    }
    for (size_t i = 0; i < launch->ceiling.count; i++)
        row(section, LIST("organisation", launch->ceiling.files[i].path, "trusted"));
}

/* What it enforces is among the settings. */
static void write_ceiling(const struct section *section, const struct ceiling *ceiling)
{
    EACH_FILE (file, ceiling)
        JSON_EACH (member, file->root) {
            if (list_has(LIST("enforce", "version", "$schema"), member->key))
                continue;
            if (!member->first)
                row(section, LIST(member->key, member->text ? member->text : "", file->path));
            JSON_EACH (item, member)
                row(section, LIST(member->key, item->text, file->path));
        }
}

static void write_settings(const struct section *section, struct launch *launch)
{
    for (size_t i = 0; i < launch->settings.count; i++) {
        const struct setting *setting = launch->settings.all[i];
        const struct option *option = &setting->option;
        if (option->flags & ONLY_TYPED || (option->plugin && option->flags & HIDDEN))
            continue;
        if (!setting->count && option->fallback)
            row(section, LIST(option->name, option->fallback, "default"));
        EACH_VALUE (value, setting)
            if (!(option->flags & LIMIT) && (option->type == OPTION_LIST || !value[1].text))
                row(section, LIST(option->name, setting_shown(&launch->arena, setting, value->text),
                                  value->origin));
    }
}

/* Some layers only lower a limit, so the plan says which value won. */
static void write_limits(const struct section *section, struct launch *launch)
{
    const struct limit *limits = launch->plan.limits;
    for (const struct limit *limit = limits; limit < limits + LIMIT_COUNT; limit++)
        if (limit->by)
            row(section,
                LIST(limit->name, arena_printf(&launch->arena, "%ju", (uintmax_t)limit->value),
                     text_equal(limit->by, "core") ? "default" : limit->by));
}

static void write_walls(const struct section *section, const struct plan *plan)
{
    static const char *const networks[] = {"only allowed hosts", "the host's network",
                                           "no network"};
    int abi = plan->landlock ? landlock_abi() : 0;
    const char *lack = plan->landlock ? "this kernel lacks it" : "";
    bool files = abi >= LANDLOCK_FILES && !plan->nested, scopes = abi >= LANDLOCK_SCOPES;
    row(section,
        LIST("network", plan->network == NETWORK_HOST ? "off" : "on", networks[plan->network]));
    row(section, LIST("seccomp", plan->seccomp ? "on" : "off", ""));
    row(section,
        LIST("landlock-files", files ? "on" : "off",
             plan->nested ? "nested: a program that tries can replace or delete a guarded file"
             : files      ? ""
                          : lack));
    row(section, LIST("landlock-scopes", scopes ? "on" : "off", scopes ? "" : lack));
    row(section, LIST("terminal-filter", plan->terminal_filter ? "on" : "off", ""));
}

int command_status(struct launch *launch)
{
    if (launch_settle(launch) < 0 || launch_plan(launch) < 0)
        return FAILED;
    bool json = settings_on(&launch->settings, "json");
    auto_buffer struct buffer out = {0};
    if (json)
        buffer_printf(&out, "{\"version\":1,\"command\":%s",
                      quoted_list(&launch->arena, launch->plan.command));
    else
        add_line(&out, "command: %s", text_join(&launch->arena, launch->plan.command, " "));
    struct section section = begin(&out, json, "files", LIST("layer", "path", "trust"));
    write_files(&section, launch);
    const char *const *keys = LIST("name", "value", "origin");
    if (json || launch->ceiling.count)
        section = begin(&out, json, "ceiling", keys);
    write_ceiling(&section, &launch->ceiling);
    section = begin(&out, json, "settings", keys);
    write_settings(&section, launch);
    write_limits(&section, launch);
    section = begin(&out, json, "walls", LIST("name", "state", "note"));
    write_walls(&section, &launch->plan);
    section = begin(&out, json, "plugins", LIST("name", "from", "risk"));
    EACH_PLUGIN (plugin, &launch->loader)
        if (plugin->active)
            row(&section, LIST(plugin->name, plugin->system ? "system" : plugin->folder,
                               plugin_text(plugin, "risk")));
    const char *const *lines = plan_topic(&launch->plan, "status");
    if (json)
        buffer_printf(&out, "],\"notes\":%s}\n", quoted_list(&launch->arena, lines));
    else if (*lines)
        add_line(&out, "notes:");
    for (; !json && *lines; lines++)
        add_line(&out, "  %s", *lines);
    return print_buffer(&out);
}
