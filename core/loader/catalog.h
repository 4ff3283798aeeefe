/* The installed plugins, as their manifests describe them. Nothing here loads code. */
#pragma once

#include <hutch/plugin.h>

#include "base/places.h"
#include "policy/ceiling.h"

struct plugin {
    hutch handle; /* first, so that the two convert */
    const char *name, *folder;
    struct document manifest;
    struct strings followers; /* its "needs" and "before" */
    bool system;              /* from the system's folder */
    const char *denied;       /* the organisation's verdict, or NULL */

    struct loader *loader;
    struct cause cause; /* of what it adds to the plan just now */
    bool loaded, granted, needed, active, prepared, pausing;
    struct hutch_plugin hooks; /* all NULL until it is loaded */
};

struct catalog {
    struct arena *arena;
    const struct ceiling *ceiling;
    struct strings folders; /* the system's first */
    struct plugin **all;
    size_t count;
    struct table spellings;
    struct strings broken; /* the plugins that are left out for their manifests */
    const struct places *places;
};

/* The folder may be absent. A plugin replaces an earlier one of its name, unless an organisation
 * has a policy, which speaks of the system's. */
int catalog_add_folder(struct catalog *catalog, const char *folder);
/* Declares the plugins' options, and collects their spellings. */
int catalog_declare(struct catalog *catalog, struct settings *settings);
/* Puts each plugin ahead of those in its "needs" and "before". */
int catalog_order(struct catalog *catalog);
struct plugin *catalog_find(const struct catalog *catalog, const char *name);

/* Declares its options, unless one of them belongs to another. */
int plugin_declare(const struct plugin *plugin, struct settings *settings);
/* A manifest's string, or NULL; and its list, or an empty one. */
const char *plugin_text(const struct plugin *plugin, const char *key);
const char *const *plugin_list(struct arena *arena, const struct plugin *plugin, const char *key);
/* FOLDER/NAME and the suffix. */
static inline char *plugin_file(struct arena *arena, const struct plugin *plugin,
                                const char *suffix)
{
    return arena_printf(arena, "%s/%s%s", plugin->folder, plugin->name, suffix);
}
/* Whether the manifest puts the other plugin after this one. */
bool plugin_precedes(const struct plugin *plugin, const char *other);
