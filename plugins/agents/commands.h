/* The programs that a hook's or a server's command line starts. Other arguments are never taken. */
#pragma once

#include "helpers/text.h"

struct programs {
    struct arena *arena;
    const char *home;
    struct strings programs; /* absolute paths, or names to find on PATH */
    struct strings scripts;  /* absolute paths that an interpreter is to run */
    unsigned depth;
};

/* Reads the words of a shell command as far as they are plain: quotes, "~" and $HOME. */
void programs_in_script(struct programs *found, const char *script);
void programs_in_words(struct programs *found, const char *const *words);
