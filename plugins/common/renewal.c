#include "common/renewal.h"

#include <stdio.h>
#include <sys/param.h>

#include "helpers/login.h"

enum {
    AHEAD_SECONDS = 300,
    RETRY_SECONDS = 30, /* also how soon a machine that slept is noticed */
    PAUSE_SECONDS = 5,
    PROGRAM_SECONDS = 30,
    COMPLAINT_MAX = 200
};

time_t renewal_time(const char *text)
{
    const uint64_t milliseconds_from = 100000000000;
    uint64_t number = 0;
    if (text && text_number(text, INT64_MAX, &number))
        return (time_t)(number >= milliseconds_from ? number / 1000 : number);
    struct tm parts = {0}, zone = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!rest)
        return 0;
    strptime(rest + strspn(rest, ".0123456789"), "%z", &zone);
    return timegm(&parts) - zone.tm_gmtoff;
}

static int32_t run_program(hutch *h, void *data)
{
    struct renewal *renewal = data;
    renewal->status = hutch_run(h, &renewal->program, &renewal->output, &renewal->errors);
    return 0;
}

static int32_t check_time(hutch *h, void *data);

static void schedule(hutch *h, struct renewal *renewal)
{
    time_t now = time(NULL), left = renewal->expires - now;
    renewal->due = now + (left <= 0 ? RETRY_SECONDS : MAX(1, left - MIN(AHEAD_SECONDS, left / 2)));
    if (renewal->problem)
        renewal->due = MIN(renewal->due, now + RETRY_SECONDS);
    if (renewal->expires)
        hutch_after(h, 1000 * (uint32_t)MIN(renewal->due - now, RETRY_SECONDS), check_time,
                    renewal);
}

/* The user alone sees it, since it could hold a secret. */
static const char *complaint(hutch *h, const struct renewal *renewal)
{
    if (renewal->status <= 0)
        return "";
    struct strings words = text_split(hutch_arena(h), renewal->errors, " \t\r\n");
    const char *line = text_join(hutch_arena(h), strings_list(&words), " ");
    line += strlen(line) - MIN(strlen(line), COMPLAINT_MAX);
    return hutch_format(h, "%s%s", *line ? ": " : "", line);
}

static const char *outcome(hutch *h, struct renewal *renewal)
{
    const char *name = renewal->program.argv[0];
    if (renewal->status < 0)
        return hutch_format(h, "run %s: %s", name, strerror(-renewal->status));
    if (renewal->status > 0)
        return hutch_format(h, "%s failed with status %d", name, renewal->status);
    const char *problem = renewal->take(h, renewal);
    if (!problem && renewal->expires && renewal->expires <= time(NULL))
        return hutch_format(h, "%s gave one that has expired", name);
    return problem;
}

static int32_t finish_attempt(hutch *h, void *data)
{
    struct renewal *renewal = data;
    const char *problem = outcome(h, renewal);
    if (problem && !renewal->problem)
        hutch_say(h, HUTCH_WARNING, "%s was not renewed (%s%s); log in again outside hutch",
                  renewal->name, problem, complaint(h, renewal));
    renewal->problem = problem;
    renewal->running = false;
    if (renewal->done)
        renewal->done(h, renewal);
    schedule(h, renewal);
    return 0;
}

static bool attempt(hutch *h, struct renewal *renewal)
{
    if (!renewal->running)
        renewal->running = hutch_work(h, run_program, finish_attempt, renewal) == 0;
    return renewal->running;
}

/* The host's timers stand still while the machine sleeps, and a credential's clock does not. */
static int32_t check_time(hutch *h, void *data)
{
    struct renewal *renewal = data;
    time_t left = renewal->due - time(NULL);
    if (left > 0)
        hutch_after(h, 1000 * (uint32_t)MIN(left, RETRY_SECONDS), check_time, renewal);
    else
        attempt(h, renewal);
    return 0;
}

void renewal_start(hutch *h, struct renewal *renewal)
{
    /* gpg's agent would ask for a passphrase on the terminal of that name, over the command. */
    struct strings env = {0};
    for (const char *const *change = hutch_login_env(h, renewal->program.env); *change; change++)
        strings_add(hutch_arena(h), &env, *change);
    strings_add(hutch_arena(h), &env, "GPG_TTY");
    renewal->program.env = env.items;
    renewal->program.seconds = PROGRAM_SECONDS;
    schedule(h, renewal);
}

bool renewal_hurry(hutch *h, struct renewal *renewal)
{
    if (!renewal->running && time(NULL) - renewal->tried < PAUSE_SECONDS)
        return false;
    renewal->tried = time(NULL);
    return attempt(h, renewal);
}
