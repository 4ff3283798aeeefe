/* What init is told, and its way there as bytes. */
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include "plan/plan.h"

enum { STREAM_TERMINAL = -1 };

/* What the command inherits. */
struct inheritance {
    int streams[3]; /* a descriptor, or STREAM_TERMINAL */
    bool has_terminal;
    struct termios modes;
    struct winsize size;
};

struct orders {
    struct plan plan; /* its mounts, covers, limits and walls; the command with its wrapper */
    const char *project;
    const char *const *environment;
    struct inheritance inheritance;
};

/* These two return a file in memory. */
int orders_write(const struct plan *plan, const struct inheritance *inheritance);
int orders_write_words(const char *const *words);
/* These two read it, or give NULL with errno. */
struct orders *orders_read(struct arena *arena, int file);
const char *const *orders_read_words(int file);
