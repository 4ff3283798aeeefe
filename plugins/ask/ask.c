/* Tells the user that a connection waits, in the terminal and by a desktop notification. */
#include <time.h>

#include "helpers/sdk.h"

/* A flood of questions would hide the one that matters, or catch a click meant for another. */
enum { QUESTIONS_A_MINUTE = 5, WAIT_SECONDS = 60 };

struct question {
    const char *host;
    time_t asked;
    char answer[16];
    size_t answer_size;
    bool refused;
};

struct ask {
    struct question **questions; /* oldest first */
    size_t count;
    bool limit_told;
};

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

/* notify-send reads backslash escapes in the body, and the desktop reads markup. */
static const char *plain_text(hutch *h, const char *text)
{
    auto_buffer struct buffer printable = {0}, out = {0};
    buffer_add_printable(&printable, text);
    for (const char *at = buffer_text(&printable); *at; at++) {
        if (strchr("&<>", *at))
            buffer_add_text(&out, *at == '&' ? "&amp;" : *at == '<' ? "&lt;" : "&gt;");
        else
            buffer_add(&out, *at == '\\' ? "\\\\" : at, *at == '\\' ? 2 : 1);
    }
    return hutch_format(h, "%s", buffer_text(&out));
}

/* notify-send prints the name of the button that was pressed, or nothing. */
static int32_t hear_answer(hutch *h, int32_t fd, void *data)
{
    struct question *question = data;
    ssize_t count = read(fd, question->answer + question->answer_size,
                         sizeof question->answer - 1 - question->answer_size);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    question->answer_size += count > 0 ? (size_t)count : 0;
    if (count > 0 && !strchr(question->answer, '\n'))
        return 0;
    hutch_watch_fd(h, fd, NULL, NULL);
    close(fd);
    bool allowed = text_equal(question->answer, "allow\n");
    question->refused = text_equal(question->answer, "refuse\n");
    if ((allowed || question->refused) && hutch_verdict(h, question->host, allowed) < 0 && allowed)
        hutch_say(h, HUTCH_WARNING, "%s could not be allowed; `hutch allow %s` says why",
                  question->host, question->host);
    return 0;
}

/* Without notify-send or a desktop, the line in the terminal is the only question. */
static void notify(hutch *h, struct question *question, uint16_t port)
{
    const char *body =
        hutch_format(h, "%s in %s wants to reach %s, port %u.", hutch_fact(h, "command"),
                     hutch_fact(h, "project"), question->host, port);
    struct hutch_program program = {
        .argv = LIST("notify-send", "--app-name=hutch",
                     hutch_format(h, "--expire-time=%d", WAIT_SECONDS * 1000),
                     "--action=refuse=Refuse", "--action=allow=Allow for this run", "--",
                     hutch_format(h, "Allow %s?", question->host), plain_text(h, body)),
        .seconds = WAIT_SECONDS + 1,
    };
    int32_t fd = hutch_spawn(h, &program);
    if (fd < 0)
        hutch_say(h, HUTCH_DETAIL, "no desktop notification: notify-send: %s", strerror(-fd));
    else if (hutch_watch_fd(h, fd, hear_answer, question) < 0)
        close(fd);
}

static bool over_limit(hutch *h, struct ask *ask, time_t now)
{
    bool over = ask->count >= QUESTIONS_A_MINUTE &&
                now - ask->questions[ask->count - QUESTIONS_A_MINUTE]->asked < 60;
    if (over && !ask->limit_told)
        hutch_report(h, HUTCH_WARNING,
                     "more hosts are waiting; `hutch runs` lists them once they are refused");
    ask->limit_told = over;
    return over;
}

static int32_t unlisted(hutch *h, const char *host, uint16_t port)
{
    struct arena *arena = hutch_arena(h);
    if (!h->data)
        h->data = arena_alloc(arena, sizeof(struct ask));
    struct ask *ask = h->data;
    for (size_t i = 0; i < ask->count; i++) {
        if (!text_equal(ask->questions[i]->host, host))
            continue;
        if (ask->questions[i]->refused)
            hutch_verdict(h, host, false);
        return 0;
    }
    time_t now = seconds_now();
    if (over_limit(h, ask, now))
        return 0;
    struct question *question = arena_alloc(arena, sizeof *question);
    *question = (struct question){.host = arena_strdup(arena, host), .asked = now};
    *ARENA_PUSH(arena, ask->questions, ask->count) = question;
    hutch_say(h, HUTCH_WARNING, "%s:%u waits a minute for: hutch allow %s --run %s", host, port,
              host, hutch_fact(h, "run"));
    notify(h, question, port);
    return 0;
}

HUTCH_PLUGIN(.unlisted = unlisted)
