/* Pid 1 inside: raises the walls, starts the command, and reaps. */
#pragma once

#include <sys/types.h>

/* What init starts with. It cannot ask for the caller's ids before they are mapped. */
struct birth {
    char **arguments;
    int control, sockets;
    uid_t uid;
    gid_t gid;
};

_Noreturn void init_main(const struct birth *birth);
