/* The organisation's policy. Every file binds: none can lift what another says. */
#pragma once

#include "base/document.h"
#include "policy/settings.h"

#define CEILING_FOLDER "/etc/hutch"

struct ceiling {
    struct arena *arena;
    struct document *files;
    size_t count;
};

/* Reads the machine's files, which must be root's alone. */
int ceiling_load(struct ceiling *ceiling, struct arena *arena);
/* Adds one file, whoever owns it. */
int ceiling_add(struct ceiling *ceiling, const char *path);
/* Refuses what is forbidden, and adds what is enforced. */
int ceiling_apply(const struct ceiling *ceiling, struct settings *settings, const char *command);

/* Each returns NULL if it is permitted, or else "forbidden by FILE; ask CONTACT". */
const char *ceiling_on_plugin(const struct ceiling *ceiling, const char *name);
const char *ceiling_on_user_plugins(const struct ceiling *ceiling);
const char *ceiling_on_option(const struct ceiling *ceiling, const char *name);
/* Whether "deny-plugins" names it, rather than "allow-plugins" leaving it out. */
const char *ceiling_on_plugin_by_name(const struct ceiling *ceiling, const char *name);

struct never_mapped {
    const char *path; /* real; NULL ends a list */
    const char *verdict;
};

/* `~` stands for each of the homes. */
const struct never_mapped *ceiling_never_mapped(const struct ceiling *ceiling,
                                                const char *const *homes);
