/* One call of `hutch review`, and its subcommands. */
#pragma once

#include "changes.h"
#include "rows.h"

struct request {
    hutch *h;
    const char *project;
    struct strings paths; /* as typed */
    bool json, all, force, stat;
    struct changes changes;
    struct rows rows;
};

/* Each returns the exit status, or a negative value after reporting a failure. */
int32_t review_list(struct request *request);
int32_t review_diff(struct request *request);
int32_t review_apply(struct request *request);
int32_t review_undo(struct request *request);
int32_t review_discard(struct request *request);
