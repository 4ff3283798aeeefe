/* The data file that describes one agent. */
#pragma once

#include "helpers/sdk.h"

/* A folder of the preset's paths that a variable moves; `to` is NULL if that is unset. The deepest
 * folder decides. */
struct move {
    const char *variable, *from, *to;
};

struct preset {
    const char *name;
    struct json *root;
    struct json *guard; /* a user's version 1 rules, in place of the version 2 lists; or NULL */
    bool shares_state;  /* as a user's version 1 preset with "state" or "guard" does */
    struct strings own_keys; /* those of the user's file */
    struct move *moves;
    size_t move_count;
};

/* Reads the bundled preset of this name, with the user's keys over it, and checks it. A command
 * that has none gives -ENOENT. */
int32_t preset_load(hutch *h, const char *name, struct preset *preset);
/* What is planned from here on is the user's wish if their file has this key. NULL ends that. */
void preset_plan_for(hutch *h, const struct preset *preset, const char *key);
/* The strings under a key of one of its objects. */
const char *const *preset_list(hutch *h, const struct json *object, const char *key);
const char *preset_text(const struct json *object, const char *key);
/* A preset's "~/..." as an absolute path, after any move. */
const char *preset_path(hutch *h, const struct preset *preset, const char *path);
/* The same for a top-level list. */
const char *const *preset_paths(hutch *h, const struct preset *preset, const char *key);
/* The settings files, each with its rules. */
const struct json *preset_settings(const struct preset *preset);
/* The names that are guarded where the state is shared, as the preset spells them. */
const char *const *preset_guarded(hutch *h, const struct preset *preset);
