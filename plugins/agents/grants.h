/* Gives the sandbox what the preset lists, and what the user's own set-up needs. */
#pragma once

#include "needs.h"

struct grants {
    const struct setup *setup;
    struct strings state;     /* the state folders: a program in one comes in with them */
    struct strings in_state;  /* those programs */
    struct strings providers; /* the URLs that prompts may go to */
    struct strings missing;   /* programs that cannot run inside */
};

/* [plan] All of them. `needs` loses those of files that a project or a sandbox can write. */
void grants_plan(struct grants *grants, struct needs *needs);
/* Fails where the user's provider needs an option that is not given. */
int32_t grants_check_providers(const struct setup *setup);
