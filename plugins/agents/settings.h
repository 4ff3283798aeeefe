/* A file of the host's own state that the sandbox has a copy of for one run, merged back at exit.
 */
#pragma once

#include "store.h"

struct settings {
    const struct store *store;
    const char *inside;       /* where the copy shows */
    const char *host;         /* the real file */
    const struct json *rules; /* NULL lets every change through */
    const char *covered;      /* the host path that the copy covers, or NULL */
    bool replaceable;         /* and that file's folder is writable inside */
    struct document original; /* the host's at launch; its text is NULL until then */
    struct document given;    /* the copy at launch */
};

void settings_plan(hutch *h, const struct settings *file);
int32_t settings_prepare(hutch *h, struct settings *file);
/* Never fails the run: what cannot be merged is saved and reported. */
void settings_finish(hutch *h, const struct settings *file);
