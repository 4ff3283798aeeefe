/* A settings file that the sandbox has a private copy of, merged back at exit. */
#pragma once

#include "document.h"

struct settings {
    const char *inside;       /* where the copy shows */
    const char *host;         /* the real file */
    const struct json *rules; /* NULL lets every change through */
    bool shadowed;            /* the copy covers the real file */
    bool replaceable;         /* and that file's folder is writable inside */
    struct document original; /* the host's at launch; its text is NULL until then */
    struct document given;    /* the copy at launch */
};

void settings_plan(hutch *h, const struct settings *file);
int32_t settings_prepare(hutch *h, struct settings *file);
/* Never fails the run: what cannot be merged is saved and reported. */
void settings_finish(hutch *h, const struct settings *file);
