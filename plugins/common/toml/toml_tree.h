/* TOML, read by toml++ into the helpers' JSON tree. */
#pragma once

#ifdef __cplusplus
#include <string_view>

#include <toml++/toml.h>

extern "C" {
#endif

#include "helpers/json.h"

enum { TOML_SIZE_MAX = 1024 * 1024 };

/* Members keep the file's order and places. A date, a time, inf and nan become strings. Returns
 * NULL and fills `error` if the text is invalid, too large, or deeper than JSON_DEPTH_MAX. */
__attribute__((visibility("default"))) struct json *
toml_tree(struct arena *arena, const char *text, size_t size, struct json_error *error);

#ifdef __cplusplus
}

/* toml++'s own tree, within the same limits. Throws a json_error whose message is in `memory`. */
toml::table toml_table(arena *memory, std::string_view text);
#endif
