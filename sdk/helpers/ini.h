/* INI files as Python's configparser reads them, which the AWS and Google tools use. */
#pragma once

#include "helpers/arena.h"

struct ini_entry {
    const char *section;
    const char *key;   /* in lower case; NULL for a section's own line */
    const char *value; /* lines indented below the key follow, trimmed, each after a newline */
};

struct ini {
    struct ini_entry *entries;
    size_t count;
};

/* Returns 0, or the number of the first line that is not a section, a setting or a comment. */
unsigned ini_parse(struct arena *arena, const char *text, struct ini *ini);
/* The last value of a key; NULL if there is none or it is empty. `section` may be NULL. */
const char *ini_get(const struct ini *ini, const char *section, const char *key);
