/* The host's gcloud folder, and the files that its private copy gets. */
#pragma once

#include "helpers/login.h"

struct copy {
    const char *name, *bytes;
    size_t size;
};

struct setup {
    const char *folder;
    const char *configuration; /* the active one's file, in the folder */
    struct ini properties;
    struct strings hosts; /* where its credentials are used */
    struct copy *copies;
    size_t count;
};

const char *setup_path(hutch *h, const struct setup *setup, const char *name);
/* From its variable or the active configuration; or NULL. */
const char *setup_property(hutch *h, const struct setup *setup, const char *section,
                           const char *key);
void setup_keep(hutch *h, struct setup *setup, const char *name, const char *bytes, size_t size);
