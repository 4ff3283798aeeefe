/* From the guest's init to the command. */
#include <fcntl.h>
#include <grp.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "guest.h"
#include "helpers/cleanup.h"

static void make_terminal(struct guest *guest)
{
    struct setup *setup = &guest->setup;
    int master = -1;
    if (openpty(&master, &guest->terminal, NULL, &setup->modes, &setup->size) < 0 ||
        ioctl(guest->terminal, TIOCSCTTY, 0) < 0 ||
        fchown(guest->terminal, setup->uid, setup->gid) < 0 ||
        fcntl(master, F_SETFL, O_NONBLOCK) < 0)
        guest_fail("make a terminal");
    wire_attach(&guest->wire, CHANNEL_TERMINAL, master, CHANNEL_READS | CHANNEL_WRITES);
}

/* Returns the command's end. It is the user's, or /dev/stderr could not be opened. */
static int make_pipe(struct guest *guest, uint32_t number)
{
    int ends[2];
    bool input = number == STDIN_FILENO;
    if (pipe(ends) < 0 || fchown(ends[0], guest->setup.uid, guest->setup.gid) < 0 ||
        fcntl(ends[input], F_SETFL, O_NONBLOCK) < 0)
        guest_fail("make a pipe");
    wire_attach(&guest->wire, number, ends[input], input ? CHANNEL_WRITES : CHANNEL_READS);
    return ends[!input];
}

static int become_the_caller(const struct setup *setup)
{
    for (int i = 0; i < RLIM_NLIMITS; i++)
        setrlimit(i, &setup->limits[i]);
    umask(setup->umask);
    if (setgroups(setup->group_count, setup->groups) < 0 ||
        setresgid(setup->gid, setup->gid, setup->gid) < 0 ||
        setresuid(setup->uid, setup->uid, setup->uid) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    for (int i = 1; i < SIGRTMIN; i++)
        signal(i, sigismember(&setup->ignored, i) ? SIG_IGN : SIG_DFL);
    return sigprocmask(SIG_SETMASK, &setup->blocked, NULL);
}

static _Noreturn void complain(const char *subject, const char *text, int status)
{
    struct buffer line = {0};
    buffer_add_printable(&line, subject);
    fprintf(stderr, "hutch: %s: %s\n", buffer_text(&line), text);
    _exit(status);
}

static _Noreturn void execute(const struct guest *guest, const int streams[static 3])
{
    setpgid(0, 0);
    if (guest->setup.foreground)
        tcsetpgrp(guest->terminal, getpid());
    for (int i = 0; i < 3; i++)
        dup2(streams[i], i);
    close_range(3, ~0U, 0);
    if (become_the_caller(&guest->setup) < 0 || chdir(guest->folder) < 0)
        complain(guest->folder, strerror(errno), EXIT_HUTCH);
    const char *name = guest->arguments.items[0];
    environ = (char **)strings_list(&guest->variables);
    execvp(name, (char *const *)guest->arguments.items);
    if (errno == ENOENT)
        complain(name, "command not found", EXIT_NOT_FOUND);
    complain(name, strerror(errno), EXIT_CANNOT_RUN);
}

void guest_start_command(struct guest *guest)
{
    const enum stream *kinds = guest->setup.streams;
    setsid();
    if (guest->setup.has_terminal)
        make_terminal(guest);
    int streams[3] = {-1, -1, -1};
    for (uint32_t i = 0; i < 3; i++)
        streams[i] = kinds[i] == STREAM_PIPE       ? make_pipe(guest, i)
                     : kinds[i] == STREAM_TERMINAL ? guest->terminal
                                                   : streams[STDOUT_FILENO];
    guest->command = fork();
    if (guest->command == 0)
        execute(guest, streams);
    if (guest->command < 0)
        guest_fail("start the command");
    setpgid(guest->command, guest->command);
    for (int i = 0; i < 3; i++)
        if (kinds[i] == STREAM_PIPE)
            close(streams[i]);
}
