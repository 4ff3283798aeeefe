/* The paths that --guard-except makes the host's own, within state that is otherwise private. */
#pragma once

#include "mirror.h"
#include "preset.h"
#include "settings.h"

struct exceptions {
    struct strings paths;   /* all of them; nothing else may copy or show these */
    struct strings absent;  /* where the sandbox may make one that the host lacks */
    struct settings *files; /* copied for the run */
    size_t file_count;
};

/* [plan] */
void exceptions_plan(struct exceptions *exceptions, const struct preset *preset,
                     struct folders *folders);
int32_t exceptions_prepare(const struct exceptions *exceptions, hutch *h);
void exceptions_finish(const struct exceptions *exceptions, struct mirror *mirror,
                       struct timespec launch);
