/* One invocation of hutch: options and files become settings, and settings a plan. Each stage
 * below this one is given only its own part. */
#pragma once

#include "base/places.h"
#include "jail/forerunner.h"
#include "loader/catalog.h"
#include "plan/plan.h"
#include "policy/arguments.h"
#include "policy/ceiling.h"

#define PROJECT_POLICY ".hutch.json"

enum phase {
    PHASE_TRANSLATE = 1 << 0,
    PHASE_PLAN = 1 << 1,
    PHASE_PREPARE = 1 << 2,
    PHASE_RUN = 1 << 3,
    PHASE_FINISH = 1 << 4,
    PHASE_COMMAND = 1 << 5,
};

struct policy_file {
    struct document document;
    enum layer layer;
};

struct launch {
    struct arena arena;
    struct places places;
    struct ceiling ceiling;
    struct catalog catalog;
    struct settings settings;
    struct arguments arguments;
    struct policy_file *files; /* weakest first */
    size_t file_count;
    const char *const *command;
    struct plan plan;

    struct forerunner forerunner;
    enum phase phase;
    bool failed;                   /* a plugin or a wall failed, and that was reported */
    struct table secrets;          /* offered by plugins */
    struct supervisor *supervisor; /* from `prepare` on */
};

/* Finds the plugins and reads the command line. A `bare` one reads no policy to do so. */
int launch_open(struct launch *launch, const char *const *words, bool bare);
/* Adds the other tools' files of the user, and the project's. */
int launch_find_files(struct launch *launch);
/* Chooses the command, and applies every layer. */
int launch_settle(struct launch *launch);
int launch_plan(struct launch *launch);
/* Under "trusted-folders", records the policy files that this run could plant. */
int launch_note_open_policy(struct launch *launch);
/* Whether a report of this level, HUTCH_DETAIL to HUTCH_FAILURE, is shown. */
bool launch_shows(const struct launch *launch, uint32_t level);
