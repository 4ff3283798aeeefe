/* Pid 1 in the guest: does as the runner says, and tells it what becomes of the command. */
#include "guest.h"

#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

#include "helpers/cleanup.h"

/* The news of the time is late by its way here, so it only ever moves the clock on. */
static void set_clock(const struct frame *frame, bool started)
{
    struct timespec told, now;
    memcpy(&told, frame->bytes.at, sizeof told);
    clock_gettime(CLOCK_REALTIME, &now);
    if (!started || told.tv_sec > now.tv_sec ||
        (told.tv_sec == now.tv_sec && told.tv_nsec > now.tv_nsec))
        clock_settime(CLOCK_REALTIME, &told);
}

static void steer_command(const struct guest *guest, const struct frame *frame)
{
    /* The command may have moved to another group, even to init's. */
    pid_t group = guest->command > 0 ? getpgid(guest->command) : -1;
    struct termios modes;
    if (frame->type == FRAME_RESIZE)
        ioctl(guest->terminal, TIOCSWINSZ, frame->bytes.at);
    else if (frame->type == FRAME_MODES)
        tcsetattr(guest->terminal, TCSANOW, memcpy(&modes, frame->bytes.at, sizeof modes));
    else if (frame->type == FRAME_SIGNAL && group > 0)
        kill(group > 1 ? -group : guest->command, (int)frame->value);
    else if (group > 1 && tcgetpgrp(guest->terminal) == 1)
        tcsetpgrp(guest->terminal, group);
}

static int handle(struct wire *wire, const struct frame *frame)
{
    struct guest *guest = (struct guest *)wire;
    if (frame->type < FRAME_SETUP)
        return doors_handle(&guest->doors, frame);
    if (frame->type == FRAME_SETUP) {
        buffer_add(&guest->received, frame->bytes.at, frame->bytes.left);
    } else if (frame->type == FRAME_START) {
        guest_furnish(guest);
        guest_start_command(guest);
    } else if (frame->type == FRAME_CLOCK) {
        set_clock(frame, guest->command != 0);
        if (guest->setup.shows_servers)
            doors_announce(&guest->doors);
    } else {
        steer_command(guest, frame);
    }
    return 0;
}

/* What is mapped and changed reaches the host only by a sync. The streams drain afterwards. */
static void end(struct guest *guest, int status)
{
    guest->command = -1;
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        kill(-1, SIGKILL);
    sync();
    close_fd(&guest->terminal);
    wire_send(&guest->wire, (struct frame){FRAME_EXITED, .value = (uint32_t)status});
}

static void reap(struct guest *guest, int signals)
{
    struct signalfd_siginfo ignored;
    if (read(signals, &ignored, sizeof ignored) < 0)
        return;
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
        if (pid != guest->command)
            continue;
        if (!WIFSTOPPED(status)) {
            end(guest, WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status));
            return;
        }
        /* What a program prints as it stops comes before the caller's prompt. */
        wire_collect(&guest->wire, wire_find(&guest->wire, CHANNEL_TERMINAL));
        wire_send(&guest->wire, (struct frame){FRAME_STOPPED, .value = WSTOPSIG(status)});
    }
}

int main(void)
{
    if (getpid() != 1)
        return EXIT_HUTCH;
    struct guest guest = {
        {guest_boot(), handle}, {&guest.wire, CHANNEL_FIRST_OF_GUEST}, .terminal = -1};
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    int signals = signalfd(-1, &blocked, SFD_CLOEXEC);
    sigaddset(&blocked, SIGTTOU);
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    for (;;) {
        struct waits waits = {.count = 0};
        const struct pollfd *children = waits_add(&waits, signals, POLLIN);
        int result = doors_turn(&guest.doors, &waits, -1);
        errno = -result;
        if (result < 0)
            guest_fail("serve the control port");
        if (children->revents)
            reap(&guest, signals);
    }
}
