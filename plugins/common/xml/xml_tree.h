/* XML, read by expat into the helpers' JSON tree. */
#pragma once

#include "helpers/json.h"

/* The root's one member is the outermost element. An element that holds only text is a string,
 * without white space at its ends. Any other is an object: its attributes as "@NAME", then its
 * elements, whose names may repeat. Returns NULL and fills `error` if the text is invalid or deeper
 * than JSON_DEPTH_MAX. No external entity is read. */
__attribute__((visibility("default"))) struct json *xml_tree(struct arena *arena, const char *text,
                                                             size_t size, struct json_error *error);
