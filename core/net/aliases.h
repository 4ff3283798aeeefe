/* The names that the host gives to its own loopback. */
#pragma once

#include <sys/stat.h>

#include "base/table.h"
#include "net/address.h"

struct alias {
    struct in6_addr four, six; /* unspecified where there is none */
};

/* Starts as {0}. */
struct aliases {
    struct arena arena;
    struct table by_name;
    struct stat status; /* of the file, when it was read */
};

/* For a normalised name below "localhost", or one that /etc/hosts leads to loopback; else NULL. */
const struct alias *aliases_find(struct aliases *aliases, const char *name);
