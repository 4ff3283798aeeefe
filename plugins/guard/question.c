#include "question.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "keys.h"

enum { ANSWER_MS = 10 * 60 * 1000, ANSWER_MAX = 4096, CONTEXT_LINES = 3 };

/* Ends any sequence; then the main screen, a soft reset, plain text in default colours, and no
 * reports of the mouse, the focus, pastes or special keys. The cursor stays where it is. */
#define RESET                                                                                      \
    "\030\0337\033[?1047l\033[r\0338\033[!p\033[0m\017\033(B\033[?7h\033[?25h\033[?1000l"          \
    "\033[?1002l\033[?1003l\033[?1004l\033[?2004l\033[?2026l\033[>4m\033[=0u\r\n\033[J"

static bool is_open(const struct change *change)
{
    return change->fate == FATE_WITHHELD;
}

static void add_lines(struct buffer *out, char sign, const struct strings *lines, size_t from,
                      size_t to)
{
    for (size_t i = from; i < to && i < lines->count; i++) {
        buffer_add(out, &sign, 1);
        buffer_add_printable(out, lines->items[i]);
        buffer_add_text(out, "\n");
    }
}

static struct strings lines_of(struct arena *arena, const struct version *version)
{
    struct strings lines = {0};
    char *text = arena_copy(arena, version->bytes, version->bytes ? version->size : 0);
    for (size_t i = 0; version->bytes && i < version->size; i++)
        if (text[i] == '\0' || text[i] == '\t')
            text[i] = ' ';
    for (const char *line; text && *text && (line = strsep(&text, "\n"));)
        strings_add(arena, &lines, line);
    return lines;
}

/* One hunk, from the first line that differs to the last. */
static void add_diff(struct buffer *out, const struct change *change)
{
    auto_arena struct arena arena = {0};
    struct strings old = lines_of(&arena, &change->before), new = lines_of(&arena, &change->now);
    size_t start = 0, old_end = old.count, new_end = new.count;
    while (start < old_end && start < new_end && text_equal(old.items[start], new.items[start]))
        start++;
    while (old_end > start && new_end > start &&
           text_equal(old.items[old_end - 1], new.items[new_end - 1])) {
        old_end--;
        new_end--;
    }
    if (change->now.mode != change->before.mode)
        buffer_printf(out, "mode %o, was %o\n", change->now.mode, change->before.mode);
    if (change->now.mode && !change->now.bytes)
        buffer_add_text(out, "too large to show\n");
    add_lines(out, ' ', &old, start > CONTEXT_LINES ? start - CONTEXT_LINES : 0, start);
    add_lines(out, '-', &old, start, old_end);
    add_lines(out, '+', &new, start, new_end);
    add_lines(out, ' ', &old, old_end, old_end + CONTEXT_LINES);
}

static void add_changes(struct buffer *out, const struct scope *scope,
                        const struct changes *changes, bool diff)
{
    for (const struct change *at = changes->items; at < changes->items + changes->count; at++) {
        if (!is_open(at))
            continue;
        const char *how = !at->before.mode && at->recorded ? "new" : "changed";
        if (at->keys.count > 0)
            how = keys_announce(scope, at->path, NULL, &at->keys);
        buffer_add_text(out, diff ? "--- " : "  ");
        buffer_add_printable(out, arena_printf(scope->arena, "%s (%s)", shown(scope, at->path),
                                               at->now.mode ? how : "removed"));
        buffer_add_text(out, "\n");
        if (diff)
            add_diff(out, at);
    }
}

/* The line that was typed, or NULL after a signal, the end of input, or too long a wait. */
static const char *read_answer(struct arena *arena, int terminal, int signals)
{
    struct pollfd waited[] = {{terminal, POLLIN}, {signals, POLLIN}};
    char line[ANSWER_MAX + 1] = "";
    if (TEMP_FAILURE_RETRY(poll(waited, COUNT(waited), ANSWER_MS)) <= 0 || waited[1].revents ||
        read(terminal, line, ANSWER_MAX) <= 0 || !strchr(line, '\n'))
        return NULL;
    return text_trim(arena, line);
}

static bool converse(const struct scope *scope, const struct changes *changes, int terminal,
                     int signals)
{
    auto_buffer struct buffer out = {0};
    buffer_add_text(&out, RESET "hutch: guard: the host would run these, which changed during the "
                                "run:\n");
    for (bool diff = false;; diff = true) {
        add_changes(&out, scope, changes, diff);
        buffer_add_text(&out, "Type keep to keep them, or diff to see the changes. Enter withholds "
                              "them, for `hutch review`: ");
        tcflush(terminal, TCIFLUSH);
        if (file_write_all(terminal, out.bytes, out.size) < 0)
            return false;
        buffer_drop(&out, out.size);
        const char *answer = read_answer(scope->arena, terminal, signals);
        if (!answer)
            file_write_all(terminal, "\n", 1);
        if (!text_equal(answer, "diff"))
            return text_equal(answer, "keep");
    }
}

static bool ask(const struct scope *scope, const struct changes *changes)
{
    auto_close int terminal =
        isatty(STDERR_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    struct termios before;
    if (terminal < 0 || tcgetpgrp(terminal) != getpgrp() || tcgetattr(terminal, &before) < 0)
        return false;
    /* The host has blocked these, so they wait here. */
    sigset_t ending;
    sigemptyset(&ending);
    for (const int *number = (const int[]){SIGINT, SIGQUIT, SIGTERM, SIGHUP, 0}; *number; number++)
        sigaddset(&ending, *number);
    auto_close int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    struct termios lines = before;
    lines.c_iflag |= ICRNL;
    lines.c_oflag |= OPOST | ONLCR;
    lines.c_lflag |= ICANON | ECHO | ISIG;
    if (signals < 0 || tcsetattr(terminal, TCSAFLUSH, &lines) < 0)
        return false;
    bool kept = converse(scope, changes, terminal, signals);
    tcsetattr(terminal, TCSANOW, &before);
    return kept;
}

void question_ask(const struct scope *scope, const struct changes *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += is_open(&changes->items[i]);
    if (count == 0 || !ask(scope, changes))
        return;
    for (size_t i = 0; i < changes->count; i++)
        if (is_open(&changes->items[i]))
            changes->items[i].fate = FATE_KEPT;
}
