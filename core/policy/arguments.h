/* The command line. */
#pragma once

#include "helpers/json.h"
#include "policy/settings.h"

enum operands {
    OPERANDS_COMMAND,  /* options, then a command */
    OPERANDS_MIXED,    /* options and words in any order */
    OPERANDS_VERBATIM, /* all of them are a plugin's */
};

struct subcommand_syntax {
    const char *name;
    enum operands operands;
    const char *usage, *help;
};

/* Ends with a NULL name. */
extern const struct subcommand_syntax subcommand_syntax[];

struct arguments {
    const char *subcommand; /* or NULL */
    struct strings words;   /* the command, or the subcommand's operands */
};

/* `spellings` maps a word to the JSON list that replaces it. With `scouting`, unknown options are
 * passed over in silence: that finds the folders whose plugins may declare them. */
int arguments_parse(struct settings *settings, const struct table *spellings,
                    const char *const *words, bool scouting, struct arguments *arguments);
