/* The organisation's policy. Every file binds: none can lift what another says. It filters the
 * settings here, and plan/judge.h holds the plan's entries against it. */
#pragma once

#include "base/document.h"
#include "policy/settings.h"

#define CEILING_FOLDER "/etc/hutch"

struct ceiling {
    struct arena *arena;
    struct document *files;
    size_t count;
    const char *second_folder; /* the one under the build's sysconfdir, if it binds */
    const char **refusal;      /* what stopped hutch, for the audit log */
};

#define EACH_FILE(file, ceiling)                                                                   \
    for (const struct document *file = (ceiling)->files; file && file->path; file++)

/* Reads the machine's files, which must be root's alone. */
int ceiling_load(struct ceiling *ceiling, struct arena *arena);
/* Adds one file, whoever owns it. */
int ceiling_add(struct ceiling *ceiling, const char *path);
/* Adds the enforced settings. */
int ceiling_enforce(const struct ceiling *ceiling, struct settings *settings, const char *command);
/* Then takes out, or refuses, the values that it does not permit. */
int ceiling_filter(const struct ceiling *ceiling, struct settings *settings);
/* The strings of a file's key. An option may be written with its dashes, and comes without. */
const char *const *ceiling_list(const struct ceiling *ceiling, const struct document *file,
                                const char *key);
const char *ceiling_contact(const struct ceiling *ceiling);

/* A verdict is "forbidden by FILE; ask CONTACT". `origin` is one of its files, or a line of one. */
const char *ceiling_verdict(const struct ceiling *ceiling, const char *origin);
/* Reports a verdict on something that is wanted. Gives FAILED if that was typed, and else 0: the
 * caller leaves it out, and the launch goes on. */
PRINTF(4)
int ceiling_object(const struct ceiling *ceiling, struct cause cause, const char *verdict,
                   const char *format, ...);
/* For what cannot be left out. */
#define ceiling_refuse(ceiling, origin, verdict, ...)                                              \
    ceiling_object(ceiling, (struct cause){origin, .typed = true}, verdict, __VA_ARGS__)
/* The last refusal, once, or NULL. */
const char *ceiling_take_refusal(const struct ceiling *ceiling);

/* Each returns a verdict, or NULL if it is permitted. */
const char *ceiling_on_plugin(const struct ceiling *ceiling, const char *name, bool system);
/* Whether "deny-plugins" names it, rather than "allow-plugins" leaving it out. */
const char *ceiling_on_plugin_by_name(const struct ceiling *ceiling, const char *name);
const char *ceiling_on_option(const struct ceiling *ceiling, const char *name);
/* That also weighs the option's plugin, what excludes it, and for a user what it counts as. */
const char *ceiling_on_value(const struct ceiling *ceiling, const struct settings *settings,
                             const struct option *option, const struct value *value);
