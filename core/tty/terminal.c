#include "tty/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/report.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/text.h"

enum { LAST_OUTPUT_MAX = 4096 };

/* O_NONBLOCK on the caller's own descriptor would reach the shell. Another user's terminal, as
 * after `su`, opens only as the controlling one; if it is not that either, blocking has to do. */
static int open_again(int fd, int access)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int flags = access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, again = open(path, flags);
    if (again < 0 && tcgetsid(fd) == getsid(0))
        again = open("/dev/tty", flags);
    return again >= 0 ? again : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* A terminal that is not raw adds its own carriage returns. */
static void drop_returns(struct buffer *text, size_t from)
{
    size_t kept = from;
    for (size_t at = from; at < text->size; at++)
        if (text->bytes[at] != '\r' || text->bytes[at + 1] != '\n')
            text->bytes[kept++] = text->bytes[at];
    text->size = kept;
}

static void convert_output(struct pump *pump, const char *bytes, size_t size)
{
    struct terminal *terminal = OWNER(pump, struct terminal, output);
    size_t before = pump->pending.size;
    filter_feed(&terminal->filter, bytes, size, &pump->pending);
    if (!terminal->filtering) {
        pump->pending.size = before;
        buffer_add(&pump->pending, bytes, size);
    }
    if (!terminal->raw && terminal->usual.c_oflag & OPOST && terminal->usual.c_oflag & ONLCR)
        drop_returns(&pump->pending, before);

    struct buffer *last = &terminal->last_output;
    buffer_add(last, bytes + size - MIN(size, LAST_OUTPUT_MAX), MIN(size, LAST_OUTPUT_MAX));
    buffer_drop(last, last->size - MIN(last->size, LAST_OUTPUT_MAX));
    if (terminal->screen_changed.call)
        terminal->screen_changed.call(terminal->screen_changed.context);
}

/* Ctrl-V is one byte, or a sequence under either of the newer keyboard protocols. Its hook comes
 * before the program has the key. */
static void convert_input(struct pump *pump, const char *bytes, size_t size)
{
    struct terminal *terminal = OWNER(pump, struct terminal, input);
    const struct terminal_hook *hook = &terminal->paste_pressed;
    struct termios modes;
    terminal->interrupted = size > 0 && (cc_t)bytes[size - 1] == terminal->usual.c_cc[VINTR] &&
                            tcgetattr(terminal->master, &modes) == 0 && modes.c_lflag & ISIG;
    bool pressed = false;
    for (const char *const *key = LIST("\026", "\033[118;5u", "\033[118;5:1u", "\033[27;5;118~");
         hook->call && *key; key++)
        pressed |= memmem(bytes, size, *key, strlen(*key)) != NULL;
    if (pressed)
        hook->call(hook->context);
    buffer_add(&pump->pending, bytes, size);
}

/* A terminal that is not the controlling one has no background. */
static bool is_in_foreground(const struct terminal *terminal)
{
    pid_t group = tcgetpgrp(terminal->outer);
    return group < 0 || group == getpgrp();
}

int terminal_attach(struct terminal *terminal, struct loop *loop, int master, int output)
{
    terminal->master = master;
    int ends[] = {open_again(terminal->outer, O_RDONLY), fcntl(master, F_DUPFD_CLOEXEC, 0),
                  fcntl(master, F_DUPFD_CLOEXEC, 0), open_again(output, O_WRONLY)};
    if ((ends[0] | ends[1] | ends[2] | ends[3]) < 0 || fcntl(master, F_SETFL, O_NONBLOCK) < 0)
        return fail_with(errno, "join the terminals");
    terminal->began_behind = !is_in_foreground(terminal);
    terminal->input.paused = true;
    terminal->input.convert = convert_input;
    terminal->output.convert = convert_output;
    pump_start(&terminal->input, loop, ends[0], ends[1]);
    pump_start(&terminal->output, loop, ends[2], ends[3]);
    return 0;
}

bool terminal_take(struct terminal *terminal)
{
    if (terminal->master < 0 || !terminal->wanted || !is_in_foreground(terminal))
        return false;
    if (!terminal->raw)
        tcgetattr(terminal->outer, &terminal->usual);
    if (terminal->began_behind)
        tcsetattr(terminal->master, TCSANOW, &terminal->usual);
    terminal->began_behind = false;
    struct termios raw = terminal->usual;
    cfmakeraw(&raw);
    terminal->raw = tcsetattr(terminal->outer, TCSANOW, &raw) == 0;
    pump_pause(&terminal->input, !terminal->raw);
    return terminal->raw;
}

static void write_modes(struct terminal *terminal, bool again)
{
    auto_buffer struct buffer sequences = {0};
    filter_write_modes(&terminal->filter, again, &sequences);
    file_write_all(terminal->output.to.fd >= 0 ? terminal->output.to.fd : terminal->outer,
                   sequences.bytes, sequences.size);
}

void terminal_give_back(struct terminal *terminal)
{
    if (terminal->master < 0)
        return;
    pump_drain(&terminal->output);
    write_modes(terminal, false);
    pump_pause(&terminal->input, true);
    if (terminal->raw && is_in_foreground(terminal))
        tcsetattr(terminal->outer, TCSADRAIN, &terminal->usual);
    terminal->raw = false;
}

void terminal_resume(struct terminal *terminal)
{
    if (terminal_take(terminal))
        write_modes(terminal, true);
    terminal_resize(terminal);
}

void terminal_resize(const struct terminal *terminal)
{
    struct winsize size;
    if (terminal->master >= 0 && ioctl(terminal->outer, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

bool terminal_is_busy(const struct terminal *terminal)
{
    struct termios modes;
    return terminal->raw &&
           (filter_is_full_screen(&terminal->filter) ||
            (tcgetattr(terminal->master, &modes) == 0 && !(modes.c_lflag & ICANON)));
}

char *terminal_last_text(struct arena *arena, const struct terminal *terminal)
{
    char *text = arena_strdup(arena, buffer_text(&terminal->last_output));
    for (char *at = text; (at = strstr(at, "\033["));) {
        const char *end = at + 2 + strspn(at + 2, "0123456789;:");
        if (*end == 'm')
            memmove(at, end + 1, strlen(end + 1) + 1);
        else
            at++;
    }
    return text;
}
