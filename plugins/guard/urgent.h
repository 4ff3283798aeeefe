/* Runs the stages while the command runs, on what cannot wait: the files that git reads at any
 * moment, and the strict places. A job can run it. */
#pragma once

#include "known.h"
#include "record.h"

/* Set the first two members, and `inotify` to -1. */
struct urgent {
    const struct records *records;
    struct known *known;

    struct scope scope; /* set it before each call */
    int inotify;        /* for the repositories that turn up; the host's watches are fixed */
    struct followed *followed;
    size_t followed_count;
    size_t moves;
    const char *recurring; /* what was just withheld, once there have been too many moves */
};

void urgent_check_place(struct urgent *urgent, const char *path, enum kind kind);
/* The repository in a folder, and those that its index names. It follows each that has no cover. */
void urgent_check_top(struct urgent *urgent, const char *top);
/* The repositories that `inotify` has news of. */
void urgent_check_followed(struct urgent *urgent);
