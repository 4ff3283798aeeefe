/* What subcommands print. */
#pragma once

#include "policy/arguments.h"

#include "base/texts.h"

/* Prints to standard output. */
int print_buffer(const struct buffer *text);
/* Fails with the subcommand's usage unless it has this many operands. */
int expect_operands(const struct arguments *arguments, size_t count);
