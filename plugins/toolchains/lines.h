/* Settings that are lines of a key and a value. Each reader returns NULL and fills `error` if the
 * text makes no sense. */
#pragma once

#include "helpers/json.h"

/* KEY=VALUE under [sections], as pip reads it. */
struct json *lines_ini(struct arena *arena, const char *text, size_t size,
                       struct json_error *error);
/* KEY=VALUE as npm and Go read it. The values of a KEY[] make a list. */
struct json *lines_env(struct arena *arena, const char *text, size_t size,
                       struct json_error *error);
/* KEY VALUE, as yarn 1 reads it. */
struct json *lines_yarnrc(struct arena *arena, const char *text, size_t size,
                          struct json_error *error);
