/* NAME.so. Opening one runs its code. */
#pragma once

#include <hutch/plugin.h>

/* Fills `hooks` as far as the plugin's table goes, and the rest with NULL. */
int object_open(const char *path, const struct hutch_host *calls, struct hutch_plugin *hooks);
