/* The sandbox's command under --vm. It starts QEMU, and behaves towards hutch as the real command
 * in the guest does. Static, so that none of the command's variables can load code into it. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>

#include "caller.h"
#include "doors.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "qemu.h"
#include "survey.h"

enum { BOOT_SECONDS_KVM = 20, BOOT_SECONDS_EMULATED = 300, CONSOLE_KEPT = 2048, LAST_LINES = 6 };
enum { MACHINE_LINES = 7, MACHINE_MAX = 1 << 20, UNREAD_OUTPUT_SECONDS = 2 };

struct runner {
    struct wire wire; /* first, for `handle` */
    struct doors doors;
    struct survey survey;
    struct setup setup;
    struct machine machine;
    struct buffer last_words; /* of QEMU and the kernel */
    int terminal, console, signals, ticks;
    bool booted, asked_to_stop, asked_to_end;
    int stopped_by, status;
    unsigned seconds; /* since the start, or since the command ended */
};

static _Noreturn __attribute__((format(printf, 2, 3))) void give_up(struct runner *runner,
                                                                    const char *format, ...)
{
    struct arena *arena = runner->survey.arena;
    if (runner->terminal >= 0)
        tcsetattr(runner->terminal, TCSANOW, &runner->setup.modes);
    va_list arguments;
    va_start(arguments, format);
    struct buffer text = {0};
    buffer_printf(&text, "hutch: --vm: %s\n", arena_vprintf(arena, format, arguments));
    va_end(arguments);
    struct strings lines = text_split(arena, buffer_text(&runner->last_words), "\r\n");
    for (size_t i = lines.count - MIN(lines.count, LAST_LINES); i < lines.count; i++) {
        buffer_add_text(&text, "hutch: --vm: ");
        buffer_add_printable(&text, lines.items[i]);
        buffer_add_text(&text, "\n");
    }
    fputs(text.bytes, stderr);
    _exit(EXIT_HUTCH);
}

static void send_bytes(struct runner *runner, enum frame_type type, const void *bytes, size_t size)
{
    struct cursor rest = {bytes, size}, part;
    while (rest.left && cursor_slice(&rest, MIN(rest.left, FRAME_BYTES_MAX), &part))
        wire_send(&runner->wire, (struct frame){type, .bytes = part});
}

/* Files get the host's time, and the guest's clock stands still while the host sleeps. */
static void send_news(struct runner *runner)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    send_bytes(runner, FRAME_CLOCK, &now, sizeof now);
    doors_announce(&runner->doors);
}

static void start_command(struct runner *runner)
{
    runner->booted = true;
    runner->terminal = caller_attach(&runner->wire, &runner->setup);
    send_news(runner);
    send_bytes(runner, FRAME_SETUP, &runner->setup, sizeof runner->setup);
    send_bytes(runner, FRAME_SETUP, runner->survey.steps.bytes, runner->survey.steps.size);
    wire_send(&runner->wire, (struct frame){FRAME_START});
}

static bool is_stop_signal(uint32_t signal)
{
    return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static int handle(struct wire *wire, const struct frame *frame)
{
    struct runner *runner = (struct runner *)wire;
    if (frame->type == FRAME_BOOTED && !runner->booted) {
        start_command(runner);
    } else if (frame->type == FRAME_STOPPED && is_stop_signal(frame->value)) {
        runner->stopped_by = (int)frame->value;
    } else if (frame->type == FRAME_EXITED && frame->value <= UINT8_MAX && runner->status < 0) {
        runner->status = (int)frame->value;
        runner->seconds = 0;
    } else {
        return doors_handle(&runner->doors, frame);
    }
    return 0;
}

/* hutch sees this stop as it would the command's, and takes the keyboard or stops too. */
static void stop_like_the_command(struct runner *runner)
{
    int number = runner->stopped_by;
    bool wanted = runner->terminal >= 0 || runner->asked_to_stop;
    runner->stopped_by = 0;
    runner->asked_to_stop = false;
    if (!wanted)
        return;
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    raise(number);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void follow_terminal(struct runner *runner)
{
    struct channel *channel = wire_find(&runner->wire, CHANNEL_TERMINAL);
    struct winsize size;
    if (!channel || ioctl(runner->terminal, TIOCGWINSZ, &size) < 0)
        return;
    send_bytes(runner, FRAME_RESIZE, &size, sizeof size);
    if (!channel->paused || !caller_is_in_foreground(runner->terminal))
        return;
    /* On taking the keyboard for a job that began in the background, hutch resets the modes. */
    struct termios modes;
    tcgetattr(runner->terminal, &modes);
    struct termios raw = caller_raw_modes(modes);
    if (raw.c_lflag != modes.c_lflag && tcsetattr(runner->terminal, TCSANOW, &raw) == 0)
        send_bytes(runner, FRAME_MODES, &modes, sizeof modes);
    channel->paused = false;
    wire_send(&runner->wire, (struct frame){FRAME_FOREGROUND});
}

static void pass_signal(struct runner *runner)
{
    struct signalfd_siginfo info;
    if (read(runner->signals, &info, sizeof info) != sizeof info)
        return;
    int number = (int)info.ssi_signo;
    bool ends = number != SIGWINCH && number != SIGCONT && number != SIGTSTP &&
                !sigismember(&runner->setup.ignored, number);
    if (ends && !runner->booted)
        _exit(EXIT_SIGNAL + number);
    runner->asked_to_stop |= number == SIGTSTP;
    runner->asked_to_end |= ends && runner->status >= 0;
    if (number == SIGWINCH || number == SIGCONT)
        follow_terminal(runner);
    if (number != SIGWINCH && runner->booted)
        wire_send(&runner->wire, (struct frame){FRAME_SIGNAL, .value = info.ssi_signo});
}

static void read_console(struct runner *runner)
{
    char bytes[CONSOLE_KEPT];
    ssize_t size = read(runner->console, bytes, sizeof bytes);
    if (size == 0)
        close_fd(&runner->console);
    buffer_add(&runner->last_words, bytes, (size_t)MAX(size, 0));
    buffer_drop(&runner->last_words, MAX(runner->last_words.size, CONSOLE_KEPT) - CONSOLE_KEPT);
}

static const char *advice(const struct runner *runner)
{
    return runner->booted || runner->machine.emulated
               ? ""
               : "; KVM may not work here, and --vm=emulated needs none";
}

static void tick(struct runner *runner)
{
    uint64_t count = 0;
    if (read(runner->ticks, &count, sizeof count) < 0)
        return;
    unsigned limit = runner->machine.emulated ? BOOT_SECONDS_EMULATED : BOOT_SECONDS_KVM;
    if (++runner->seconds >= limit && !runner->booted)
        give_up(runner, "the guest did not boot in %u seconds%s", limit, advice(runner));
    if (runner->booted && !runner->wire.out.size)
        send_news(runner);
}

/* A command that a signal has ended would not have waited for a reader that has stalled. */
static bool is_over(const struct runner *runner)
{
    bool writing = false, stalled = false;
    for (uint32_t number = STDOUT_FILENO; number <= CHANNEL_TERMINAL; number++) {
        const struct channel *channel = wire_find(&runner->wire, number);
        writing |= channel && channel->writes;
        stalled |= channel && channel->pending.size && runner->seconds > UNREAD_OUTPUT_SECONDS;
    }
    bool killed = runner->status == EXIT_SIGNAL + SIGTERM || runner->status == EXIT_SIGNAL + SIGINT;
    return runner->status >= 0 && (!writing || runner->asked_to_end || (stalled && killed));
}

static void turn(struct runner *runner)
{
    struct waits waits = {.count = 0};
    const struct pollfd *console = waits_add(&waits, runner->console, POLLIN);
    const struct pollfd *signals = waits_add(&waits, runner->signals, POLLIN);
    const struct pollfd *ticks = waits_add(&waits, runner->ticks, POLLIN);
    int result = doors_turn(&runner->doors, &waits, -1);
    if (console->revents || result < 0)
        read_console(runner);
    if (result == -ECONNRESET)
        give_up(runner, "the guest ended %s%s",
                runner->booted ? "before the command" : "as it booted", advice(runner));
    if (result < 0)
        give_up(runner, "the guest broke the rules of its control port");
    if (signals->revents)
        pass_signal(runner);
    if (ticks->revents)
        tick(runner);
    if (runner->stopped_by)
        stop_like_the_command(runner);
}

static void describe(struct runner *runner, char **command)
{
    struct survey *survey = &runner->survey;
    char folder[PATH_MAX] = "", name[HOST_NAME_MAX + 1] = "";
    const char *why = survey_tree(survey);
    if (why || !getcwd(folder, sizeof folder) || gethostname(name, sizeof name) < 0)
        give_up(runner, "%s", why ? why : strerror(errno));
    survey_add(survey, STEP_PLACE, folder, name);
    for (; *command; command++)
        survey_add(survey, STEP_ARGUMENT, *command, "");
    for (char **variable = environ; *variable; variable++)
        survey_add(survey, STEP_VARIABLE, *variable, "");
    runner->doors.sockets = survey->sockets;
}

static void read_machine(struct runner *runner)
{
    char *text = NULL;
    file_read(runner->survey.arena, VM_MACHINE, 0, MACHINE_MAX, &text, NULL);
    struct strings lines = text_split(runner->survey.arena, text, "\n");
    if (lines.count < MACHINE_LINES)
        give_up(runner, "%s is not whole", VM_MACHINE);
    const char **line = lines.items;
    runner->machine = (struct machine){line[1], line[2], line[3],
                                       line[4], line[5], text_equal(line[0], "emulated")};
    /* Under --network, the sandbox's loopback is the host's. */
    runner->setup.shows_servers = text_equal(line[6], "gateway");
    for (line += MACHINE_LINES; *line; line++)
        doors_add_port(&runner->doors, (uint16_t)strtoul(*line, NULL, 10), true);
}

static void take_signals(struct runner *runner)
{
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGTSTP, SIGWINCH, SIGCONT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(passed); i++)
        sigaddset(&signals, passed[i]);
    runner->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static void boot(struct runner *runner)
{
    /* QEMU opens a file for each that the guest has open. */
    rlim_t most = runner->setup.limits[RLIMIT_NOFILE].rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    int port[2], console[2];
    runner->ticks = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (runner->signals < 0 ||
        timerfd_settime(runner->ticks, 0, &(struct itimerspec){{1}, {1}}, NULL) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, port) < 0 ||
        pipe2(console, O_CLOEXEC | O_NONBLOCK) < 0 ||
        qemu_start(runner->survey.arena, &runner->machine, &runner->survey.shares, port[1],
                   console[1]) < 0)
        give_up(runner, "start QEMU: %s", strerror(errno));
    close(port[1]);
    close(console[1]);
    runner->wire.port = port[0];
    runner->console = console[0];
}

int main(int count, char **words)
{
    if (count < 2)
        return EXIT_HUTCH;
    struct arena arena = {0};
    struct runner runner = {
        .wire = {.handle = handle},
        .doors = {&runner.wire, CHANNEL_FIRST_OF_RUNNER},
        .survey = {&arena},
        .terminal = -1,
        .status = -1,
    };
    caller_describe(&runner.setup);
    take_signals(&runner);
    describe(&runner, words + 1);
    read_machine(&runner);
    boot(&runner);
    while (!is_over(&runner))
        turn(&runner);
    /* The sandbox's init ends QEMU, with whatever else is left. */
    _exit(runner.status);
}
