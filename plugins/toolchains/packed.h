/* The shipped table, as embed.py packs it. It holds no pointer, so loading the plugin touches none
 * of it. A value is ' and a string, or { or [ with its items and a dot. Before a member's value
 * come a colon and its key. */
#pragma once

#include "helpers/json.h"

/* The table without its toolchains. */
extern const char shipped_top[];
/* A member for each toolchain: the keys by which it is found, and "at", its place in the entries.
 */
extern const char shipped_index[];
extern const char shipped_entries[];
extern const unsigned shipped_count;

/* Makes the tree of the next value or member, and moves past it. Its strings are not copied. */
struct json *packed_take(struct arena *arena, const char **at);
