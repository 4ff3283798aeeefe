#include "setup.h"

#include <ctype.h>

const char *setup_path(hutch *h, const struct setup *setup, const char *name)
{
    return path_join(hutch_arena(h), setup->folder, name);
}

static char *variable_of(hutch *h, const char *section, const char *key)
{
    char *variable = hutch_format(h, "CLOUDSDK_%s_%s", section, key);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return variable;
}

const char *setup_property(hutch *h, const struct setup *setup, const char *section,
                           const char *key)
{
    const char *value = hutch_getenv(variable_of(h, section, key));
    return value ? value : ini_get(&setup->properties, section, key);
}

void setup_keep(hutch *h, struct setup *setup, const char *name, const char *bytes, size_t size)
{
    *ARENA_PUSH(hutch_arena(h), setup->copies, setup->count) = (struct copy){name, bytes, size};
}
