/* What took long to learn, kept between launches in one file of the plugin's state. No sandbox can
 * write it, and without it a launch is only slower. */
#pragma once

#include <sys/stat.h>

#include "helpers/sdk.h"

struct memory {
    hutch *h;
    const char *path, *run;
    struct record *records; /* the oldest first */
    size_t count;
    bool changed;
};

void memory_load(hutch *h, struct memory *memory);
/* The value put under that key, if it was put with that stamp; else NULL. */
const char *memory_get(const struct memory *memory, const char *key, const char *stamp);
void memory_put(struct memory *memory, const char *key, const char *stamp, const char *value);
/* Writes on the host, if something was put. A job may call it. */
void memory_save(struct memory *memory);

/* Stamps that change with a file or a folder's names. `path` may be NULL, or not exist. */
const char *stamp_of_status(hutch *h, const struct stat *status);
const char *stamp_of_path(hutch *h, const char *path);
