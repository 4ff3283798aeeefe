/* Runs the stages while the command runs, on what cannot wait: the files that git reads at any
 * moment, and the strict places. */
#pragma once

#include "known.h"
#include "record.h"

/* Set the first three members, and `inotify` to -1. */
struct live {
    const struct scope *scope;
    const struct records *records;
    struct known *known;

    struct map watches; /* by path */
    int inotify;        /* for the repositories that turn up; the host's watches are fixed */
    struct followed *followed;
    size_t followed_count;
    size_t moves;
};

/* Watches the places and repositories that were found; live_plan adds the project's own names. */
void live_watch(struct live *live, const struct finds *finds);
void live_plan(struct live *live, const struct finds *finds);
/* For the `appeared` hook. */
int32_t live_appeared(struct live *live, const char *path);
