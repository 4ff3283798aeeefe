/* The user's skills, commands and plugins: copied in, or where they are large shown read-only. What
 * the sandbox does to them stays private, as held rows of `hutch review`. */
#pragma once

#include "mirror.h"

enum copy_way {
    COPY_SMALL,     /* all but its large parts */
    COPY_TOP_FILES, /* its folders are shown read-only */
    COPY_NOTHING,   /* all is shown read-only */
};

struct copies {
    struct folders *folders;
    struct strings skipped;  /* paths that are not to be copied or shown */
    struct strings patterns; /* those that were planned */
    struct files files;      /* the host's, to bring in */
    struct strings links;    /* the host's that are repeated inside, not followed */
    const char *listed;      /* the last folder that a pattern needed, and its names */
    struct strings names;
};

/* [plan] Only the last name of `pattern` may be one. */
void copies_plan(struct copies *copies, const char *pattern, enum copy_way way);
/* [plan] Has the guard protect the host's files that a pattern stands for. */
void copies_guard(struct copies *copies, const char *pattern);
void copies_bring_in(const struct copies *copies, struct mirror *mirror);
/* Makes rows for the private files that differ, and names those that this run changed. */
void copies_list_changed(struct copies *copies, struct mirror *mirror, struct timespec launch);
/* The paths of the rows that are pending. Removes those on which the user has decided. */
struct strings copies_pending(const struct folders *folders);
