/* The user's own set-up of an agent, as it is on the host: settings files and variables. */
#pragma once

#include "merge.h"
#include "preset.h"

/* A file of variables that the agent reads by itself. */
struct env_file {
    const char *path;
    struct strings lines;
    bool is_projects; /* a folder above this project may be a repository, or another's project */
};

/* Settings as the agent will read them. */
struct source {
    const char *path;
    const struct json *rules, *tree;
    bool is_projects; /* then it opens nothing */
};

struct setup {
    hutch *h;
    const struct preset *preset;
    const struct store *store;
    bool has_state;       /* false under --no-agent-state */
    struct merged *files; /* the preset's settings files */
    size_t file_count;
    struct source *sources; /* the host's versions, each after the files of its "also-in" */
    size_t source_count;
    struct env_file env_file; /* the first that the agent would find; its path is NULL if none */
};

/* [plan] Fills in `files`, and reads. */
void setup_open(struct setup *setup, const char *repository);
/* A copy that has the host's files as they are now, with every project's parts. */
struct setup setup_whole(const struct setup *setup);
/* The settings file at a path, or NULL. */
struct merged *setup_file(const struct setup *setup, const char *path);
/* Whether one of a list's patterns fits the name in "NAME" or "NAME=VALUE". */
bool setup_lists(const struct json *patterns, const char *entry);
/* The value that the agent would have for a variable, or NULL. `origin` gets the file that sets it,
 * or NULL. The host's environment counts only `if_on_host`. */
const char *setup_variable(const struct setup *setup, const char *name, bool if_on_host,
                           const char **origin);
/* The "NAME=VALUE" of a line of an env file, without "export" and quotes; or NULL. */
const char *setup_entry(struct arena *arena, const char *line);
