/* A plugin's `serve` hook, in a process of its own that holds nothing of the supervisor's. */
#pragma once

#include "loader/catalog.h"

/* argv[0] of such a process. */
#define SERVICE_NAME "hutch-service"

/* Returns the supervisor's end of the channel, or a negative errno. */
int service_start(const struct plugin *plugin, const char *name, const char *const *readable);
/* The new process's body. Takes the words after argv[0]. */
int service_main(const char *const *words, const struct hutch_host *calls);
