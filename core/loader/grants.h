/* The options that a plugin sets: by a call, or without code in its manifest's "grants". */
#pragma once

#include "loader/catalog.h"

/* The call `imply`. */
int grants_imply(struct plugin *plugin, const char *option, const char *text, bool optional);
/* Reads the manifest's grants, and sets nothing. */
int grants_check(const struct plugin *plugin);
/* Sets them. */
int grants_apply(struct plugin *plugin);
