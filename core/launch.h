/* One invocation of hutch: options and files become settings, and settings a plan. Each stage
 * below this one is given only its own part. */
#pragma once

#include "base/places.h"
#include "jail/jail.h"
#include "loader/plugins.h"
#include "policy/arguments.h"
#include "policy/ceiling.h"

#define PROJECT_POLICY ".hutch.json"

struct policy_file {
    struct document document;
    enum layer layer;
};

struct launch {
    struct arena arena;
    struct places places;
    struct ceiling ceiling;
    struct settings settings;
    struct arguments arguments;
    struct policy_file *files; /* weakest first */
    size_t file_count;
    struct plan plan;
    struct loader loader;
    struct loop loop;
    struct jail jail;
};

/* Finds the plugins and reads the command line. A `bare` one reads no policy to do so. */
int launch_open(struct launch *launch, const char *const *words, bool bare);
/* Adds the other tools' files of the user, and the project's. */
int launch_find_files(struct launch *launch);
/* Chooses the command, and applies every layer. */
int launch_settle(struct launch *launch);
int launch_plan(struct launch *launch);
/* If the organisation's policy stopped a launch or a live grant, has that recorded. */
void launch_tell_refusal(struct launch *launch);
/* Under "trusted-folders", records the policy files that this run could plant. */
int launch_note_open_policy(struct launch *launch);
