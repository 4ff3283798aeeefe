/* Runs git on data that the sandbox wrote. Git is started in a view: an empty repository in the
 * scratch folder that borrows objects, so no configuration, hook or attribute of the project or the
 * user is read. */
#pragma once

#include "scan.h"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

struct git {
    struct tools *tools;
    const char *folder;     /* the view; NULL if it could not be made */
    const char *const *env; /* more variables, or NULL */
    const char *start;      /* the working directory; NULL for the view */
    int keep;               /* as in struct program */
    const char *error;      /* why the last call failed */
    bool killed;            /* it ended by a signal */
};

/* A new view with the objects of the host's repository whose folder is `common`, or with none. */
struct git git_host_view(struct tools *tools, const char *common);
/* Gives a view the kind of hash that a configuration names. The text may be NULL. */
void git_use_format(const struct git *git, const char *text);
/* Gives a view the object files that the layer has in the git folder at `path`. */
void git_borrow(struct git *git, const struct scan *scan, const char *path);
/* The repository's one view with the objects of both sides. */
struct git git_view(const struct scan *scan, struct repository *repository);

/* Returns the exit status or a negative errno. `input` and `output` may be NULL. */
int git_run(struct git *git, const char *const *words, const struct buffer *input,
            struct output *output);
/* The output of a command that succeeded, or NULL. */
char *git_text(struct git *git, const char *const *words, const struct buffer *input);

/* Whether the text is an object's full name. */
bool git_is_id(const char *text);
int git_id_digits(const struct git *git);
/* Whether `new` is `old` or follows from it. False if either is no commit. */
bool git_contains(struct git *git, const char *new, const char *old);

/* These give "MODE ID STAGE" by path, a line for each stage. */

/* Reads an index file. An absent one is empty. `folder` is the git folder that it came from. */
bool git_index(struct git *git, const char *file, const char *folder, struct map *files);
/* The same. `skipped` gets the paths that have the flag skip-worktree. */
bool git_index_flags(struct git *git, const char *file, const char *folder, struct map *files,
                     struct map *skipped);
/* Which of the `files` of an index file are only announced, by `git add -N`. */
bool git_index_intended(struct git *git, const char *file, const char *folder,
                        const struct map *files, struct map *intended);
/* The paths of the work tree `top` that may not be as an index file has them, each with a NUL. */
bool git_dirty(struct git *git, const char *file, const char *folder, const char *top,
               struct output *names);
/* "" is the empty tree. */
bool git_tree(struct git *git, const char *commit, struct map *files);
/* The ID in such a value, if it is a file's or a link's at stage 0; else NULL. */
const char *git_file_id(struct arena *arena, const char *value);
/* Copies a regular file below `root` into the view, and returns its path; NULL if it fails. */
const char *git_copy_in(struct git *git, int root, const char *path, const char *name);
