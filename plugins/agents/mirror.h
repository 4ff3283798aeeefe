/* Copies single files between the host's state and the private one. Only regular files cross. */
#pragma once

#include <sys/stat.h>

#include "folders.h"
#include "index.h"

/* A file by the host's name for it. */
struct file {
    const char *path;
    uint64_t stamp;
};

struct files {
    struct file *items;
    size_t count;
};

/* One pass over the files, during which other runs of this project wait. */
struct mirror {
    const struct folders *folders;
    const struct store *store;
    struct index index;
    int lock;
    size_t failures;
};

struct mirror mirror_begin(const struct folders *folders);
void mirror_end(struct mirror *mirror);

/* Copies a host's file in if it changed, and then returns true. If both changed, the host wins. */
bool mirror_in(struct mirror *mirror, struct file host);
/* Removes the copies of those files that this pass has not seen and the host no longer has. */
void mirror_follow_removals(struct mirror *mirror);

/* The regular files at or below the private side of a path. */
struct files mirror_private_files(const struct mirror *mirror, const char *path);
/* Whether a private file changed since it was copied, or was never copied. */
bool mirror_differs(struct mirror *mirror, struct file private);
/* Lets the next launch bring back the copies that the sandbox removed. */
void mirror_forget_removed(struct mirror *mirror);
/* Copies a private file out, unless the host's changed too. Returns whether it did. */
bool mirror_out(struct mirror *mirror, const char *path, bool keeps_mode);
