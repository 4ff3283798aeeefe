/* What most plugins need: the interface, the general helpers, and shorthands over both. All that
 * these return lasts until hutch exits. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <hutch/plugin.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/json.h"
#include "helpers/path.h"
#include "helpers/text.h"

#define HUTCH_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* An arena that lasts until hutch exits. */
struct arena *hutch_arena(hutch *h);
HUTCH_PRINTF(2) char *hutch_format(hutch *h, const char *format, ...);

/* Reports at a level: HUTCH_DETAIL, HUTCH_NOTE or HUTCH_WARNING. */
HUTCH_PRINTF(3) void hutch_say(hutch *h, uint32_t level, const char *format, ...);
/* Reports a failure, and returns a negative value for the hook to return. */
HUTCH_PRINTF(2) int32_t hutch_fail(hutch *h, const char *format, ...);
/* The host lacks what `option` asks for. If the user typed the option this is hutch_fail;
 * otherwise it warns and returns 0. The line starts with "--OPTION: ". */
HUTCH_PRINTF(3) int32_t hutch_missing(hutch *h, const char *option, const char *format, ...);

/* Whether an option has a value other than "false". */
bool hutch_enabled(hutch *h, const char *option);
/* An option's strongest value; NULL if it is unset or only switched on or off. */
const char *hutch_value(hutch *h, const char *option);
/* The value of an option of the type "number"; 0 if it has none. */
uint64_t hutch_number(hutch *h, const char *option);

/* A host variable, or NULL if it is unset or empty. */
const char *hutch_getenv(const char *name);
/* Gives the sandbox a host variable, if it is set. */
int32_t hutch_pass_env(hutch *h, const char *name);
/* Gives git inside a setting, as `git -c` would, beside those of other plugins. */
int32_t hutch_git_setting(hutch *h, const char *key, const char *value);
/* An absolute path from one that may start with "~" or be relative to the project. */
char *hutch_path(hutch *h, const char *path);
/* hutch_path of a host variable, or else of `fallback`, which may be NULL. */
char *hutch_env_path(hutch *h, const char *variable, const char *fallback);
/* `name` in the host's XDG_RUNTIME_DIR, or in /run/user/UID without one. */
char *hutch_runtime_path(hutch *h, const char *name);

/* A regular file's text, up to 16 MiB, without a byte order mark; or NULL, with errno set. */
char *hutch_read(hutch *h, const char *path);
/* A JSON file. One that is absent gives 0 and NULL; one that is broken is hutch_fail. */
int32_t hutch_read_json(hutch *h, const char *path, struct json **value);
/* hutch_file for a string. */
int32_t hutch_text_file(hutch *h, const char *target, const char *text, uint32_t flags);
/* A host program's output, trimmed, if it ran and succeeded; else NULL. */
char *hutch_output(hutch *h, const char *const *argv);
