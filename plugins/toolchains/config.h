/* Reads the user's configuration files for a toolchain. */
#pragma once

#include "memory.h"
#include "table.h"

enum { CONFIG_SIZE_MAX = 64 * 1024 };

/* Text in the toolchain's format, or NULL with `error` filled. */
struct json *config_parse(hutch *h, const struct toolchain *toolchain, const char *text,
                          struct json_error *error);
/* Adds a file's settings over those in `settings`. A file that is broken, or that the sandbox could
 * have written, is named and adds nothing. Returns false for the latter. */
bool config_add(struct memory *memory, const struct toolchain *toolchain, const char *path,
                struct json *settings);
/* The same for all the files that the toolchain's entry lists. */
bool config_add_all(struct memory *memory, const struct toolchain *toolchain,
                    struct json *settings);
