/* From a child of init to a program. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "jail/orders.h"

/* As hutch's caller had them. */
struct caller {
    sigset_t signals;
    struct rlimit files;
};

/* `terminal` may be -1. */
_Noreturn void exec_command(const struct orders *orders, const struct caller *caller, int terminal,
                            bool foreground);
_Noreturn void exec_helper(const struct orders *orders, const struct caller *caller,
                           const char *const *argv, int channel);
