#include "loader/catalog.h"

#include <string.h>

#include "bundled.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "loader/manifest.h"

const char *plugin_text(const struct plugin *plugin, const char *key)
{
    return json_string(json_get(plugin->manifest.root, key));
}

const char *const *plugin_list(struct arena *arena, const struct plugin *plugin, const char *key)
{
    return json_strings(arena, json_get(plugin->manifest.root, key));
}

bool plugin_precedes(const struct plugin *plugin, const char *other)
{
    return list_has(plugin->followers.items, other);
}

struct plugin *catalog_find(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (text_equal(catalog->all[i]->name, name))
            return catalog->all[i];
    return NULL;
}

/* A broken manifest has been reported. It costs that plugin alone, unless that is a wall. */
static int leave_out(struct catalog *catalog, const struct plugin *plugin)
{
    const struct bundled *row = bundled;
    while (row->name && !(plugin->system && text_equal(row->name, plugin->name)))
        row++;
    bool vital = !plugin->system && json_true(json_get(plugin->manifest.root, "protects"));
    for (const char *const *path = row->vital_with; path && *path; path++)
        vital |= path_exists(
            path_expand(catalog->arena, *path, catalog->places->home, catalog->places->project));
    if (vital && !plugin->denied)
        return fail("nothing starts without the plugin \"%s\"; mend or remove %s", plugin->name,
                    plugin_file(catalog->arena, plugin, ".json"));
    say("left out %s", plugin_file(catalog->arena, plugin, ".json"));
    strings_add(catalog->arena, &catalog->broken, plugin->name);
    return 0;
}

static int add_plugin(struct catalog *catalog, const char *folder, const char *name)
{
    struct plugin found = {.name = name, .folder = folder, .system = catalog->folders.count == 1};
    struct plugin *earlier = catalog_find(catalog, name);
    if (earlier && earlier->system && catalog->ceiling->count)
        return 0;
    found.denied = ceiling_on_plugin(catalog->ceiling, name, found.system);
    if (manifest_load(catalog->arena, &found) < 0)
        return leave_out(catalog, &found);
    for (const char *const *key = LIST("needs", "before"); *key; key++)
        for (const char *const *other = plugin_list(catalog->arena, &found, *key); *other; other++)
            strings_add(catalog->arena, &found.followers, *other);
    if (!earlier) {
        earlier = arena_alloc(catalog->arena, sizeof found);
        *ARENA_PUSH(catalog->arena, catalog->all, catalog->count) = earlier;
    }
    *earlier = found;
    return 0;
}

int catalog_add_folder(struct catalog *catalog, const char *folder)
{
    if (list_has(catalog->folders.items, folder))
        return 0;
    strings_add(catalog->arena, &catalog->folders, folder);
    struct strings files = {0};
    int result = folder_list(catalog->arena, folder, &files);
    if (result < 0 && result != -ENOENT && result != -ENOTDIR)
        return fail_with(-result, "read the plugin folder %s", folder);
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (file[0] != '.' && text_ends(file, ".json") &&
            add_plugin(catalog, folder,
                       arena_copy(catalog->arena, file, strlen(file) - strlen(".json"))) < 0)
            return FAILED;
    }
    return 0;
}

int plugin_declare(const struct plugin *plugin, struct settings *settings)
{
    const struct json *rows = json_get(plugin->manifest.root, "options");
    JSON_EACH (row, rows) {
        const struct setting *other = settings_find(settings, json_get(row, "name")->text);
        if (other && !text_equal(other->option.plugin, plugin->name))
            return fail("the plugin \"%s\" declares --%s, which belongs to %s", plugin->name,
                        other->option.name,
                        other->option.plugin ? other->option.plugin : "the core");
    }
    JSON_EACH (row, rows) {
        struct option option = manifest_option(plugin, row);
        settings_declare(settings, &option);
    }
    return 0;
}

int catalog_declare(struct catalog *catalog, struct settings *settings)
{
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        struct plugin *plugin = catalog->all[i];
        catalog->all[i] = NULL;
        if (plugin_declare(plugin, settings) < 0) {
            if (leave_out(catalog, plugin) < 0)
                return FAILED;
            continue;
        }
        catalog->all[kept++] = plugin;
        JSON_EACH (spelling, json_get(plugin->manifest.root, "spellings"))
            if (!plugin->denied || plugin->system)
                table_put(catalog->arena, &catalog->spellings, spelling->key, spelling);
    }
    catalog->count = kept;
    settings->broken = catalog->broken.items;
    for (size_t i = 0; i < catalog->count; i++)
        JSON_EACH (grant, json_get(catalog->all[i]->manifest.root, "grants")) {
            const struct setting *setting = settings_find(settings, grant->key);
            if (setting && setting->option.plugin)
                strings_add(catalog->arena, &catalog->all[i]->followers, setting->option.plugin);
        }
    return 0;
}

/* Moves whatever must precede the plugin at `at` ahead of it. Returns whether anything moved. */
static bool pull_forward(struct catalog *catalog, size_t at)
{
    for (size_t i = at + 1; i < catalog->count; i++) {
        if (!plugin_precedes(catalog->all[i], catalog->all[at]->name))
            continue;
        struct plugin *moved = catalog->all[i];
        catalog->all[i] = catalog->all[at];
        catalog->all[at] = moved;
        return true;
    }
    return false;
}

int catalog_order(struct catalog *catalog)
{
    for (size_t at = 0; at < catalog->count; at++)
        for (size_t moves = 0; pull_forward(catalog, at); moves++)
            if (moves > catalog->count)
                return fail("the plugin \"%s\" is in a circle of \"needs\" and \"before\"",
                            catalog->all[at]->name);
    return 0;
}
