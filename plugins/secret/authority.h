/* The certificates of one run. */
#pragma once

#include "sites.h"

/* Both are PEM. */
struct certificates {
    const char *authority; /* a CA that is valid for the sites alone; its key no longer exists */
    const char *identity;  /* a key, and its certificate for all the sites */
};

bool certificates_make(struct arena *arena, const struct sites *sites, const char *run,
                       struct certificates *made);
