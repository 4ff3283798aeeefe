/* Standard output for a long text: on a terminal, through the user's pager. */
#pragma once

#include "tools.h"

struct pager {
    int fd;
    pid_t process; /* -1 without a pager */
    bool terminal, colour;
};

struct pager pager_open(struct tools *tools);
/* Waits until the user has left it. */
void pager_close(struct pager *pager);
