/* What the user's own set-up asks for: hosts, variables, programs and files. Finding opens nothing.
 */
#pragma once

#include "setup.h"

enum need_kind {
    NEED_PROVIDER, /* a URL that prompts go to */
    NEED_SERVER,   /* another URL */
    NEED_VARIABLE,
    NEED_PROGRAM, /* a path, or a name to find on PATH */
    NEED_SCRIPT,  /* a file for an interpreter */
    NEED_KEY_FILE,
};

struct need {
    enum need_kind kind;
    const char *value;
    const char *origin; /* the file that asks, or NULL for the environment */
    const char *url;    /* for a variable: the server that gets it, or NULL */
};

struct needs {
    struct need *items;
    size_t count;
};

struct needs needs_find(const struct setup *setup);
/* Whether a provider's switch, its "when", is on. `origin` is as for setup_variable. */
bool needs_provider_is_on(const struct setup *setup, const struct json *provider,
                          const char **origin);
/* Words for a person, such as "the host example.com". They hold no secret. */
const char *needs_spell(struct arena *arena, const struct need *need);
