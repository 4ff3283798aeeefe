/* The user's ssh files that the sandbox gets. */
#pragma once

#include "helpers/sdk.h"

/* Starts as {0}. */
struct ssh_files {
    const char *home, *folder; /* what ssh takes for ~ and ~/.ssh */
    struct ssh_file {
        const char *path, *text;
        uint32_t flags;
    } * copies; /* configuration, known hosts, public keys and certificates */
    size_t count;
    struct strings keys; /* the paths of the private keys */
    bool unconfigured;   /* the configuration must be ignored, on the host too */
    bool unpaired;       /* an IdentityFile has no public key beside it */
};

/* Looks at ~/.ssh and at what its configuration names. */
void ssh_files_find(hutch *h, struct ssh_files *files);
/* Adds the copies to the plan, and the private keys if asked. */
void ssh_files_show(hutch *h, const struct ssh_files *files, bool keys);
