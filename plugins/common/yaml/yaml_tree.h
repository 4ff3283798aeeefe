/* YAML, read by libyaml into the helpers' JSON tree. */
#pragma once

#include "helpers/json.h"

enum { YAML_VALUES_MAX = 1000000 };

/* Reads the first document, with aliases and merge keys resolved; of a doubled key the last
 * counts. A scalar is null, a boolean or a string, and keeps its spelling in `text`. Returns NULL
 * and fills `error` if the text is invalid, deeper than JSON_DEPTH_MAX, or too large once its
 * aliases are expanded. */
__attribute__((visibility("default"))) struct json *
yaml_tree(struct arena *arena, const char *text, size_t size, struct json_error *error);
