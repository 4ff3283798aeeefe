/* The sandbox, as the supervisor parents it. */
#pragma once

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <termios.h>

#include "jail/forerunner.h"
#include "plan/plan.h"

enum { STREAM_TERMINAL = -1 };

/* What the command inherits. */
struct inheritance {
    int streams[3]; /* a descriptor, or STREAM_TERMINAL */
    bool has_terminal;
    struct termios modes;
    struct winsize size;
    sigset_t signals;
    struct rlimit files; /* as it was before the supervisor raised it */
};

struct jail {
    pid_t init;
    int control, sockets;
    int user_namespace, mount_namespace, root, parents;
};

#define NO_JAIL ((struct jail){0, -1, -1, -1, -1, -1, -1})

/* Clones init, which goes on to send the messages of jail/message.h. */
int jail_start(struct jail *jail, const struct plan *plan, const struct inheritance *inheritance,
               struct forerunner *forerunner);
/* A non-blocking stream socket of the sandbox's network, or -1 with errno. */
int jail_socket(const struct jail *jail, int family);
/* Mounts covers again, through a short-lived helper. */
int jail_cover(const struct jail *jail, const struct plan *plan, struct cover *const *covers,
               size_t count);
/* Ends everything inside, and waits for that. The root stays readable. */
void jail_end(struct jail *jail);
/* Lets go of the root, once it has ended. */
void jail_release(struct jail *jail, const struct plan *plan);

/* What init starts with. It cannot ask for the caller's ids before they are mapped. */
struct birth {
    const struct plan *plan;
    const struct inheritance *inheritance;
    int control, sockets;
    uid_t uid;
    gid_t gid;
};

/* In init.c: keeps the ids as they were before a new user namespace. */
int init_map_ids(struct arena *arena, uid_t uid, gid_t gid);
/* In init.c: pid 1. */
_Noreturn void init_main(const struct birth *birth);
/* In exec.c: what init's child does. `terminal` may be -1. */
_Noreturn void exec_command(const struct plan *plan, const struct inheritance *inheritance,
                            int terminal, bool foreground);
