/* What subcommands print. */
#pragma once

#include "base/report.h"
#include "helpers/buffer.h"
#include "policy/arguments.h"

/* Prints to standard output. */
int print_buffer(const struct buffer *text);
/* Adds a line, with control characters escaped. */
PRINTF(2) void add_line(struct buffer *out, const char *format, ...);
/* Fails with the subcommand's usage unless it has this many operands. */
int expect_operands(const struct arguments *arguments, size_t count);
