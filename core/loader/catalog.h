/* The installed plugins, as their manifests describe them. Nothing here loads code. */
#pragma once

#include <hutch/plugin.h>

#include "policy/ceiling.h"

struct plugin {
    hutch handle; /* first, so that the two convert */
    const char *name, *folder;
    struct document manifest;
    struct strings followers; /* its "needs" and "before" */
    bool system;              /* from the system's folder */
    const char *denied;       /* the organisation's verdict, or NULL */

    struct loader *loader;
    bool loaded, needed, active, prepared, pausing;
    struct hutch_plugin hooks; /* all NULL until it is loaded */
};

struct catalog {
    struct arena *arena;
    const struct ceiling *ceiling;
    struct strings folders; /* the system's first */
    struct plugin **all;
    size_t count;
    struct table spellings;
};

/* The folder may be absent. A plugin replaces an earlier one of its name, unless an organisation
 * has a policy, which speaks of the system's. */
int catalog_add_folder(struct catalog *catalog, const char *folder);
/* Declares the plugins' options, and collects their spellings. */
int catalog_declare(struct catalog *catalog, struct settings *settings);
/* Puts each plugin ahead of those in its "needs" and "before". */
int catalog_order(struct catalog *catalog);
struct plugin *catalog_find(const struct catalog *catalog, const char *name);

/* A manifest's string, or NULL; and its list, or an empty one. */
const char *plugin_text(const struct plugin *plugin, const char *key);
const char *const *plugin_list(struct arena *arena, const struct plugin *plugin, const char *key);
/* FOLDER/NAME and the suffix. */
char *plugin_file(struct arena *arena, const struct plugin *plugin, const char *suffix);
/* Whether the manifest puts the other plugin after this one. */
bool plugin_precedes(const struct plugin *plugin, const char *other);
