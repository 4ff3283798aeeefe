/* The third stage: which files are not as the records have them. */
#pragma once

#include "record.h"

/* What git knows of a file. history.c fills it in. */
struct tracking {
    bool in_index, in_head;
    bool is_head;  /* the file is the version in HEAD */
    bool was_head; /* which HEAD had at the launch too */
    bool sparse;   /* git leaves it out of the work tree */
    bool merging;  /* it is in conflict, or as an unfinished merge, rebase or the like staged it */
};

enum fate {
    FATE_NONE,
    FATE_LISTED,
    FATE_NAMED,    /* it stays, with a warning */
    FATE_WITHHELD, /* unless the user keeps it */
    FATE_KEPT,
    FATE_PRIVATE, /* it moves to the private store */
    FATE_FAILED,  /* it could not be moved, so it is named */
};

struct change {
    const char *path;
    enum kind kind;
    unsigned flags; /* its place's */
    const struct record *record;
    struct version before, now;
    bool recorded; /* `before` is certain, even if it is nothing */
    bool covered;  /* the sandbox had a cover there */
    bool bare;     /* which was off for a time */
    bool doubtful; /* it may be older than the run */
    struct tracking git;

    enum fate fate;
    const char *reason;  /* for NAMED and FAILED: the words after the names */
    struct strings keys; /* of git's settings: those that the fate is about */
};

struct changes {
    struct change *items; /* in order of path */
    size_t count;
};

/* `unsearched` is as in `struct known`. */
struct changes compare(const struct finds *finds, const struct records *records,
                       uint64_t unsearched);
