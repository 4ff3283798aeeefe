/* The host's programs, and a place for their temporary files. hutch_run does not serve here: git's
 * input and output hold NUL, and the folders under review need not be the working directory. */
#pragma once

#include <sys/types.h>

#include "helpers/sdk.h"
#include "map.h"

struct tools {
    hutch *h;
    struct arena *arena;
    struct strings reviewed; /* no program is taken from these folders */
    const char *path;        /* PATH without them; NULL until it is needed */
    const char *scratch;     /* NULL until it is needed */
    struct map found;        /* programs by name; "" for none */
    unsigned names;
};

struct program {
    const char *const *argv;
    const char *const *env; /* added to the host's, which loses git's variables; or NULL */
    const char *folder;     /* where it starts; NULL for "/" */
    const char *input;      /* or NULL */
    size_t input_size;
    bool slow; /* it has no time limit */
    int keep;  /* a descriptor above 2 that it inherits, or 0 */
};

struct output {
    char *text; /* a NUL follows */
    size_t size;
    const char *error; /* why it failed, in one line */
};

void tools_distrust(struct tools *tools, const char *folder);
/* The file that a program's name stands for, or NULL. A child that fork made may ask only for what
 * its parent did, as the host takes a lock to answer. */
const char *tools_find(struct tools *tools, const char *name);
/* Returns the exit status, or a negative errno. The program gets SIGTERM if hutch dies. */
int tools_run(struct tools *tools, const struct program *program, struct output *output);
/* Starts a program that reads `input` and has hutch's output. Returns its id, or -1. */
pid_t tools_start(struct tools *tools, const struct program *program, int input);

/* A folder in hutch's state beside the plugin's own, as "review-undo". */
const char *tools_state(struct tools *tools, const char *name);
/* An unused path in a folder of hutch's state that tools_close removes. If there is no room for
 * that, making the file fails. */
const char *tools_scratch(struct tools *tools);
/* Writes a new file that need not outlast a crash. Returns 0 or a negative errno. */
int tools_write(const char *path, const void *bytes, size_t size);
void tools_close(struct tools *tools);
