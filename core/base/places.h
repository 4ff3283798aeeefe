/* Who is calling, and where things are on the host. Paths are real unless noted. */
#pragma once

#include <stdbool.h>

#include "helpers/text.h"

struct places {
    const char *user;
    const char *passwd_line; /* set if /etc/passwd does not list the user */
    const char *home, *home_as_spelt;
    const char *account_home; /* the account's own, if HOME names another; or NULL */
    const char *project;
    const char *config, *state, *cache; /* hutch's own folders; they may not exist */
    const char *config_file;            /* not resolved */
    const char *runs;                   /* the control sockets */
    const char *binary, *system_plugins, *user_plugins;
    struct strings own_links; /* those that lead to these folders */
    const char *run;          /* this run's identifier */
};

int places_find(struct arena *arena, struct places *places);
