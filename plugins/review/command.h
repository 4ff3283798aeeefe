/* `hutch review`. */
#pragma once

#include "helpers/sdk.h"
#include "scan.h"

struct request {
    hutch *h;
    const char *project;
    struct strings paths; /* as typed */
    bool json, all, force;
    struct scan *scans; /* one for each store, with `selected` and `named` set */
    size_t count;
};

int32_t review_command(hutch *h, const char *const *arguments);

/* Each returns the exit status, or a negative value after reporting a failure. */
int32_t review_list(const struct request *request);
int32_t review_diff(const struct request *request);
int32_t review_apply(const struct request *request);
int32_t review_discard(const struct request *request);

/* A path as it is shown: relative if it is in the project. */
const char *shown_path(const struct store *store, const struct entry *entry);
bool is_held(const struct store *store, const struct entry *entry);
/* Whether `list` and `diff` only count it. */
bool is_folded(const struct request *request, const struct entry *entry);
/* Writes to standard output and empties the buffer. */
int32_t print_out(hutch *h, struct buffer *out);
