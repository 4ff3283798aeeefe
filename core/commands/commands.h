/* The subcommands. Each returns an exit status, or FAILED. */
#pragma once

#include "commands/output.h"
#include "launch.h"

int command_run(struct launch *launch);
int command_status(struct launch *launch);
int command_doctor(struct launch *launch);
int command_trust(struct launch *launch);
int command_plugins(struct launch *launch);
/* One that the plugin of the same name serves. */
int command_of_plugin(struct launch *launch);

/* These neither settle nor plan. */
int command_help(const struct settings *settings);
int command_init(const struct settings *settings, const struct arguments *arguments);
int command_runs(const struct loader *loader, const struct arguments *arguments);
int command_allow(const struct loader *loader, const struct arguments *arguments);
int command_plugins_new(const struct loader *loader, const char *name);
int command_plugins_check(struct loader *loader, const char *path);
/* For --help=schema. */
void schema_write(struct buffer *out, const struct settings *settings);
