/* NAME.json, which docs/plugin-reference.md describes. */
#pragma once

#include "loader/catalog.h"

/* Whether it is fit to name a plugin or an option. */
bool manifest_name_is_valid(const char *name);
/* Reads and checks the manifest of a plugin that has its name and folder. */
int manifest_load(struct arena *arena, struct plugin *plugin);
struct option manifest_option(const struct plugin *plugin, const struct json *row);
