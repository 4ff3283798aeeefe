/* The data file that describes one agent. */
#pragma once

#include "helpers/sdk.h"

struct preset {
    const char *name;
    struct json *root, *guard;
};

/* Reads the bundled preset of this name, with the user's keys over it, and checks it. A
 * command that has none gives -ENOENT. */
int32_t preset_load(hutch *h, const char *name, struct preset *preset);
/* The strings under a key of `root` or `guard`. */
const char *const *preset_list(hutch *h, const struct json *object, const char *key);
/* Where the user points a variable of "moved-by", or NULL. */
const char *preset_moved(hutch *h, const char *variable);
/* A preset's "~/..." as an absolute path, after any such move. */
const char *preset_path(hutch *h, const struct preset *preset, const char *path);
