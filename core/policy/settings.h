/* The options that exist, and the values that each layer gives them. */
#pragma once

#include "base/cause.h"
#include "base/table.h"
#include "helpers/text.h"

enum option_type { OPTION_SWITCH, OPTION_VALUE, OPTION_LIST, OPTION_OPTIONAL };

enum {
    TIGHTENS_ON = 1 << 0,  /* an untrusted project may turn it on, or add to it */
    TIGHTENS_OFF = 1 << 1, /* an untrusted project may turn it off */
    NOT_FROM_PROJECT = 1 << 2,
    ONLY_TYPED = 1 << 3,   /* it is no policy key */
    ONLY_IN_FILE = 1 << 4, /* it is no command-line option */
    IMPLIABLE = 1 << 5,    /* a core option that plugins may set */
    HIDDEN = 1 << 6,
    PASSIVE = 1 << 7, /* setting it does not activate its plugin */
    LIMIT = 1 << 8,   /* an untrusted project and the organisation only lower it */
    NUMERIC = 1 << 9,
    LIVE = 1 << 10,      /* `hutch allow` can give it to a running sandbox */
    GRANTABLE = 1 << 11, /* a core option that a manifest may set, though no hook can */
    PROTECTS = 1 << 12,  /* its plugin does */
};

struct option {
    const char *name;
    enum option_type type;
    unsigned flags;
    const char *value_name, *help;
    const char *fallback;  /* its default, or NULL */
    const char *group;     /* its heading in the help */
    const char *plugin;    /* NULL for the core's */
    const char *counts_as; /* an option that forbids it too */
    const char *excludes;  /* an option that is forbidden where this one is enforced */
    const char *denied;    /* the verdict on its plugin */
};

/* Weakest first. */
enum layer {
    LAYER_IMPLIED,
    LAYER_USER,
    LAYER_UNTRUSTED,
    LAYER_PROJECT,
    LAYER_TYPED,
    LAYER_ORGANISATION,
};

struct value {
    const char *text;
    enum layer layer;
    const char *origin; /* "command line", "FILE:LINE" or a plugin's name */
    const struct cause *implier;
};

struct setting {
    struct option option;
    struct value *values; /* weakest first */
    size_t count;
};

struct settings {
    struct arena *arena;
    struct setting **all;
    size_t count;
    struct table by_name;
    const char *const *broken; /* the plugins whose manifests cannot be used */
};

#define EACH_VALUE(value_, setting)                                                                \
    for (const struct value *value_ = (setting)->values; value_ && value_->text; value_++)

/* Starts with the core's options. */
void settings_init(struct settings *settings, struct arena *arena);
void settings_declare(struct settings *settings, const struct option *option);
/* NULL if there is no such option. */
struct setting *settings_find(const struct settings *settings, const char *name);
/* For an option that does not exist: the plugin that lacks, in words; NULL if none is known. */
const char *settings_lacking(const struct settings *settings, const char *name);
/* The names of the options that have none of these flags. */
const char *const *settings_names(const struct settings *settings, unsigned without);

struct cause value_cause(const struct value *value);
void setting_add(struct arena *arena, struct setting *setting, struct value value);
/* NULL if no layer sets it. */
const struct value *setting_strongest(const struct setting *setting);
/* The strongest value, else the default, else NULL. */
const char *setting_text(const struct setting *setting);
bool setting_is_on(const struct setting *setting);
/* A list's values, or another option's one. */
const char *const *setting_texts(struct arena *arena, const struct setting *setting);
/* A value as it may be printed. What follows "NAME=" in --env could be a secret. */
const char *setting_shown(struct arena *arena, const struct setting *setting, const char *text);

/* For the core's options, which always exist. */
bool settings_on(const struct settings *settings, const char *name);
const char *settings_text(const struct settings *settings, const char *name);
