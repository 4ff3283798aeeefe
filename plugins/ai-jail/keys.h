/* The keys of ai-jail's files, and the options that say the same. */
#pragma once

#include <stdbool.h>

enum key_type {
    KEY_SWITCH,
    KEY_INVERTED, /* a switch for which false means on */
    KEY_TEXT,
    KEY_TEXTS,
    KEY_PORTS,
    KEY_PAIRS,  /* a table of strings */
    KEY_IGNORED /* it has no effect on a Linux sandbox */
};

enum {
    KEY_RESTRICTS = 1 << 0, /* without its option the launch stops; a grant only warns */
    KEY_BUILT_IN = 1 << 1,  /* it becomes a policy key that is not an option */
    KEY_USER_ONLY = 1 << 2  /* it counts only at the top of the user's file */
};

struct key {
    const char *name;
    const char *option; /* NULL if hutch has none */
    enum key_type type;
    unsigned flags;
    const char *advice; /* what to do where the option is missing; NULL: install its plugin */
};

/* Both give NULL if there is none. */
const struct key *key_find(const char *name);
const char *key_nearest(const char *name);
