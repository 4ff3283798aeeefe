/* The state of the guard, and its parts. Every path here is a real path on the host. */
#pragma once

#include <sys/stat.h>
#include <time.h>

#include "helpers/git_repository.h"
#include "helpers/sdk.h"

enum role {
    PINNED,     /* read-only, with all below it */
    SHADOWED,   /* a git configuration; `text` is how it was */
    ABSENT,     /* whatever comes here is set aside */
    GIT_FOLDER, /* guarded from the start, so all else that git would run in it is new */
    FOREIGN,    /* the git folder of a worktree that the sandbox cannot write: pinned whole */
    IN_FOLDER,  /* a watched name in a git folder */
    TOP,        /* a watched `.git` that is absent or points to a git folder */
    INDEX       /* the index of the work tree `text` */
};

struct entry {
    const char *path;
    enum role role;
    const char *text;
};

struct followed {
    int watch;
    const char *top;
    bool any_name, due;
};

struct guard {
    hutch *h;
    struct arena *arena;
    const char *project;
    bool nested, project_exposed;
    struct strings reviewed;   /* folders whose changes wait for `hutch review apply` */
    struct strings exceptions; /* absolute globs */
    struct entry *entries;
    size_t entry_count, git_folder_count;

    struct timespec started; /* by the clock that stamps files */
    uint64_t started_ms;     /* by the monotonic clock */
    bool ran, finishing, failed;
    bool search_all; /* an index could not be understood */
    size_t aside_count, aside_while_running;

    struct copy *copies;
    size_t copy_count;
    int inotify;
    struct followed *followed;
    size_t followed_count;
    struct strings noticed;
};

/* ---- protect.c: planning, and what was planned ---- */

void protect_read_options(struct guard *guard);
/* Guards `path`, taken from `base`, and each link on the way. `role` is PINNED or SHADOWED, and
 * `absent` is the role if nothing is there. */
void protect(struct guard *guard, const char *base, const char *path, enum role role,
             enum role absent);
/* Watches a path, if the sandbox might write it. */
void protect_watch(struct guard *guard, const char *path, enum role role, const char *text);
/* Records a path, and for ABSENT, IN_FOLDER, TOP and INDEX watches it. */
void protect_record(struct guard *guard, const char *path, enum role role, const char *text);
const struct entry *protect_find(const struct guard *guard, const char *path, enum role role);
/* Has `hutch review apply` hold back what matches an absolute glob, and all below if `below`. */
void protect_hold(struct guard *guard, const char *glob, bool below);
bool is_reviewed(const struct guard *guard, const char *path);
/* Whether writes of the sandbox there reach the host at once, guards aside. */
bool is_exposed(const struct guard *guard, const char *path);
bool is_excepted(const struct guard *guard, const char *path);
/* Whether the path is exposed, and not excepted, pinned or shadowed. */
bool is_unguarded(const struct guard *guard, const char *path);
/* Sets aside what is at an unguarded path, but for exceptions and empty folders. */
void protect_clear(struct guard *guard, const char *path);

/* ---- layout.c: the repositories that exist at the start ---- */

void layout_guard(struct guard *guard);
/* The git folders of submodules below `modules`, and any links among them. */
struct strings layout_modules(struct guard *guard, struct arena *arena, const char *modules);

/* ---- inspect.c: repositories, or parts of them, that may have come from the sandbox ---- */

/* Whether the file was changed or renamed during the run. */
bool is_fresh(const struct guard *guard, const struct stat *status);
/* With `all`, a file is distrusted even if it is older than the run. */
void inspect_folder(struct guard *guard, const char *folder, bool all);
/* Inspects whatever git would take for a repository in this folder, and then its submodules. */
void inspect_top(struct guard *guard, const char *top);
/* Inspects the submodules in a work tree's index, if that is fresh or at most `small` bytes. */
void inspect_index(struct guard *guard, const char *top, uint64_t small);

/* ---- follow.c: repositories that were found while the command runs ---- */

/* Inspects `top` again whenever `folder` changes in a way that matters. */
void follow(struct guard *guard, const char *top, const char *folder);

/* ---- search.c and notices.c: looking through the project at the end ---- */

uint64_t milliseconds_now(void);
void search_project(struct guard *guard);
void notices_add(struct guard *guard, const char *path);
void notices_report(struct guard *guard);

/* ---- settings.c: git's configuration files ---- */

/* Merges the harmless changes of a shadow into the host's file. */
void settings_carry_back(struct guard *guard, const struct entry *shadow);
/* Undoes all but the harmless changes that the host's file has over the text `base`. */
void settings_clean(struct guard *guard, const char *path, const char *base);

/* ---- copies.c: pins, where a nested sandbox can get past them ---- */

int32_t copies_keep(struct guard *guard);
void copies_restore(struct guard *guard);

/* ---- aside.c: changing the host's files, where the sandbox may swap any folder for a link ---- */

/* The folder that holds `path`, reached through no link; or a negative errno. With `make`, missing
 * folders are made and what is in their way is set aside. */
int aside_open_parent(struct guard *guard, const char *path, bool make);
/* Like lstat and folder_list, but they unlock the folders that the sandbox has locked. */
bool aside_find(struct guard *guard, const char *path, struct stat *status);
void aside_list(struct guard *guard, struct arena *arena, const char *folder,
                struct strings *names);
/* The text of a regular file of git settings, reached through no link; or a negative errno. */
int aside_read(struct guard *guard, struct arena *arena, const char *path, char **text);
/* Moves a file or folder, or else a link that leads to it, out of reach, and says so. */
void aside_move(struct guard *guard, const char *path);
/* Keeps the sandbox's version of `path`, and returns a phrase that says where. */
const char *aside_keep(struct guard *guard, const char *path, const char *bytes, size_t size);
void aside_sum_up(const struct guard *guard);
/* The path for a message: relative if it is in the project. */
const char *shown(const struct guard *guard, const char *path);
/* `key` may be NULL. */
void emit(const struct guard *guard, const char *path, const char *action, const char *key);
