/* The system call filters, which seccomp_compile.c makes at build time. */
#pragma once

/* A sandbox's filter is any sum of the first two. */
enum {
    FILTER_NESTED = 1,
    FILTER_PTRACE = 2,
    FILTER_SERVICE = 4,
    FILTER_STRICT_SERVICE,
    FILTER_COUNT
};

/* no_new_privs must be set. */
int seccomp_confine(unsigned filter);
