/* TOML, read by toml++ into the helpers' JSON tree. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "helpers/json.h"

enum { TOML_SIZE_MAX = 1024 * 1024 };

/* Members keep the file's order and places. A float, date or time becomes JSON_NULL. Returns NULL
 * and fills `error` if the text is invalid, too large, or deeper than JSON_DEPTH_MAX. */
struct json *toml_tree(struct arena *arena, const char *text, size_t size,
                       struct json_error *error);

#ifdef __cplusplus
}
#endif
