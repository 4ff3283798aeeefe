#include "caller.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"

static void describe_streams(struct setup *setup)
{
    struct stat output, errors;
    if (fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
        output.st_dev == errors.st_dev && output.st_ino == errors.st_ino)
        setup->streams[STDERR_FILENO] = STREAM_AS_OUTPUT;
    for (int i = 0; i < 3; i++) {
        setup->streams[i] = isatty(i) ? STREAM_TERMINAL : setup->streams[i];
        setup->has_terminal |= setup->streams[i] == STREAM_TERMINAL;
    }
}

void caller_describe(struct setup *setup)
{
    *setup = (struct setup){getuid(), getgid(), .umask = umask(0)};
    /* Inside, all groups but the user's own have one number. */
    int count = getgroups(0, NULL);
    auto_free gid_t *groups = calloc((size_t)MAX(count, 1), sizeof *groups);
    count = groups ? getgroups(count, groups) : 0;
    for (int i = 0; i < MIN(count, SETUP_GROUPS_MAX); i++)
        setup->groups[setup->group_count++] = groups[i];
    for (int i = 0; i < RLIM_NLIMITS; i++)
        getrlimit(i, &setup->limits[i]);
    sigprocmask(SIG_BLOCK, NULL, &setup->blocked);
    for (int i = 1; i < SIGRTMIN; i++) {
        struct sigaction action;
        if (sigaction(i, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&setup->ignored, i);
    }
    describe_streams(setup);
}

bool caller_is_in_foreground(int terminal)
{
    return tcgetpgrp(terminal) == getpgrp();
}

/* hutch ends the script that called it only for a Ctrl-C that was typed while ISIG was set. */
struct termios caller_raw_modes(struct termios modes)
{
    cfmakeraw(&modes);
    modes.c_lflag |= ISIG;
    modes.c_cc[VINTR] = modes.c_cc[VQUIT] = modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    return modes;
}

/* SIGTTOU is blocked, so this does not ask for the keyboard. */
static int attach_terminal(struct wire *wire, struct setup *setup)
{
    int terminal = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    tcgetattr(terminal, &setup->modes);
    ioctl(terminal, TIOCGWINSZ, &setup->size);
    struct termios raw = caller_raw_modes(setup->modes);
    tcsetattr(terminal, TCSANOW, &raw);
    setup->foreground = caller_is_in_foreground(terminal);
    struct channel *channel =
        wire_attach(wire, CHANNEL_TERMINAL, fcntl(terminal, F_DUPFD_CLOEXEC, 0),
                    CHANNEL_READS | CHANNEL_WRITES);
    if (channel)
        channel->paused = !setup->foreground;
    return terminal;
}

int caller_attach(struct wire *wire, struct setup *setup)
{
    /* A pipe's other end must see the command close it. Only errors are the runner's too. */
    auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < 3; i++) {
        if (setup->streams[i] == STREAM_PIPE)
            wire_attach(wire, (uint32_t)i, fcntl(i, F_DUPFD_CLOEXEC, 0),
                        i == STDIN_FILENO ? CHANNEL_READS : CHANNEL_WRITES);
        if (i != STDERR_FILENO)
            dup2(null, i);
    }
    return setup->has_terminal ? attach_terminal(wire, setup) : -1;
}
