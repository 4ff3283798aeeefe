/* Looking at the host's files, where a sandbox may have locked any folder or swapped it for a link.
 * Times are nanoseconds since 1970. */
#pragma once

#include <sys/stat.h>
#include <time.h>

#include "scope.h"

enum { VERSION_SIZE_MAX = 4 << 20 };

/* What a path holds at one moment. */
struct version {
    mode_t mode;       /* 0 if nothing is there, or if a link is on the way */
    uint64_t identity; /* differs for a file that took its place; 0 if the disk cannot tell */
    uint64_t changed, size;
    const char *bytes; /* a file's, or a link's text; NULL if they were not read */
    int error;         /* why something that may be there cannot be seen or read */
};

uint64_t time_of(struct timespec time);
uint64_t clock_now(clockid_t clock);
bool is_fresh(uint64_t changed, uint64_t since);
/* When a file was made, or 0 if the disk does not say. */
uint64_t birth_of(const char *path);

/* The folder that holds `path`, reached through no link, or a negative errno. It unlocks what was
 * locked during the run, and with `make` it makes missing folders. */
int files_open_parent(const struct scope *scope, const char *path, bool make);
/* Like lstat and opendir, but they unlock too. */
bool files_status(const struct scope *scope, const char *path, struct stat *status);
DIR *files_open_folder(const struct scope *scope, const char *path);

/* All but the bytes. */
struct version version_at(const struct scope *scope, const char *path);
/* Adds the bytes, or else the error. */
void version_read(struct arena *arena, const char *path, struct version *version);
bool version_equal(const struct version *a, const struct version *b);
/* A name for a file that is being written, which no sandbox can have taken. */
char *draft_name(struct arena *arena);
/* Makes a new file or link, and waits for the disk. Returns 0 or a negative errno. */
int version_write(const struct version *version, int folder, const char *name);

/* A small folder's names, which take fewer calls than asking for each of many. With `whole` false
 * and no size, it may have any. */
struct listing {
    bool whole;
    size_t size;
    _Alignas(struct dirent64) char bytes[8192];
};

void listing_read(struct listing *listing, const char *folder);
bool listing_may_have(const struct listing *listing, const char *name);
