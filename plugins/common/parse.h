/* TOML, YAML or XML as the helpers' JSON tree, for a plugin that seldom meets such a file. Each
 * format's library is loaded at its first use, so a launch without such a file pays nothing. */
#pragma once

#include "helpers/sdk.h"

/* `format` is "toml", "yaml" or "xml"; common/FORMAT/FORMAT_tree.h describes its tree. Returns NULL
 * and fills `error` if the text is refused or, with line 0, if the reader cannot be loaded. */
struct json *parse_text(hutch *h, const char *format, const char *text, size_t size,
                        struct json_error *error);
