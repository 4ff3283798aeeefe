/* The subcommands. Each returns an exit status, or FAILED once it has reported a failure. */
#pragma once

#include "launch.h"

int command_run(struct launch *launch);
int command_help(struct launch *launch);
int command_init(struct launch *launch);
int command_status(struct launch *launch);
int command_doctor(struct launch *launch);
int command_trust(struct launch *launch);
int command_plugins(struct launch *launch);
int command_runs(struct launch *launch);
int command_allow(struct launch *launch);
/* One that the plugin of the same name serves. */
int command_of_plugin(struct launch *launch);

/* For `hutch plugins new` and `check`. */
int command_plugins_new(struct launch *launch, const char *name);
int command_plugins_check(struct launch *launch, const char *path);
/* For --help=schema. */
void schema_write(struct buffer *out, const struct settings *settings);

/* Prints to standard output, and returns 0 or FAILED. */
int print_buffer(const struct buffer *text);
/* Adds a line, with control characters escaped. */
PRINTF(2) void add_line(struct buffer *out, const char *format, ...);
/* Fails with the subcommand's usage unless it has this many operands. */
int expect_operands(const struct launch *launch, size_t count);
