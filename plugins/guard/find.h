/* The first stage: finds the places where the host would run something. It changes no file. */
#pragma once

#include "files.h"
#include "helpers/git_repository.h"
#include "map.h"

enum {
    PLACE_COVER = 1 << 0,   /* if it exists, it gets its kind's cover, or else a read-only one */
    PLACE_WATCH = 1 << 1,   /* what appears there is dealt with at once */
    PLACE_ABSENT = 1 << 2,  /* it counts even while nothing is there */
    PLACE_COVERED = 1 << 3, /* it has a cover */
    PLACE_SURE = 1 << 4,    /* a file there that is in no record is new, however old it looks */
    PLACE_PARTIAL = 1 << 5, /* it has files that could not be listed */
    PLACE_OLD = 1 << 6,     /* it is part of a repository that is older than the run */
};

/* A file, link or folder, with all below it that is not in a deeper place. */
struct place {
    const char *path;
    enum kind kind;
    unsigned flags;
    struct strings files; /* all that it holds but folders */
    uint64_t identity;    /* in a record: that of its version at the launch */
};

/* Only the launch follows links and git's settings: later, the sandbox may have chosen them. */
enum moment {
    PLANNING,  /* only what may need a cover */
    LAUNCHING, /* all that is run */
    RUNNING,   /* only what is dealt with at once */
    ENDED,     /* all that is run or listed */
};

struct repository {
    struct git_repository git;
    unsigned flags; /* those of its places */
};

/* Set the first three members, and zero the rest. */
struct finds {
    const struct scope *scope;
    struct arena *arena;
    enum moment moment;

    struct place **places;
    size_t count;
    struct map by_path;
    struct repository *repositories;
    size_t repository_count;
    struct map git_folders;
    struct strings hidden_worktrees; /* their git folders */
    struct strings sites;            /* each name at which patterns were tried */
    struct map tried;
};

/* `path` is taken from the folder `base`. Each link on the way is a place too. */
void find_path(struct finds *finds, const char *base, const char *path, enum kind kind,
               unsigned flags);
/* The places of the patterns that start with the last name of `path`, which must last. */
void find_site(struct finds *finds, const char *path, unsigned flags);
/* The places of all patterns in a folder. With COVER, strict and private ones get theirs. */
void find_top(struct finds *finds, const char *folder, unsigned flags);
/* Whether the sandbox may write at a real path that has this mode, or with 0 nothing. */
bool is_reachable(const struct finds *finds, const char *path, mode_t mode);
/* The deepest place in a map of them that holds a path, or NULL. */
struct place *place_of(const struct map *places, const char *path);
/* Lists the files at and below a path. False if some may be missing. */
bool find_files(const struct scope *scope, struct arena *arena, const char *path,
                struct strings *files);
/* Whether git's index has a file at or below a path. */
bool is_tracked(const char *path);
