#include "supervisor/messages.h"

#include <stdio.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "loader/program.h"

enum { NOTIFY_EVERY_MS = 10000 };

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static void notify(struct messages *messages, const char *line)
{
    auto_arena struct arena scratch = {0};
    pthread_mutex_lock(&messages->loader->lock);
    EACH_PLUGIN (plugin, messages->loader) {
        struct strings words = {0};
        JSON_EACH (word, json_get(json_get(plugin->manifest.root, "shares"), "notifier"))
            strings_add(&scratch, &words, word->text);
        if (!words.count || plugin->denied ||
            (messages->notified && now() < messages->notified + NOTIFY_EVERY_MS))
            continue;
        messages->notified = now();
        strings_add(&scratch, &words, line);
        auto_close int output =
            program_spawn(messages->loader, &(struct hutch_program){words.items});
    }
    pthread_mutex_unlock(&messages->loader->lock);
}

static void take(void *context, const char *line, bool vital)
{
    struct messages *messages = context;
    if (gettid() == getpid() && messages->client) {
        if (vital && lseek(*messages->client, 0, SEEK_END) == 0)
            dprintf(*messages->client, "%s", text_after(line, "hutch: "));
        return;
    }
    bool waiting = isatty(STDERR_FILENO) && terminal_is_busy(messages->terminal);
    auto_buffer struct buffer whole = {0};
    buffer_printf(&whole, "%s%s", line, report_line_end());
    outlet_pause(&messages->outlet, waiting);
    outlet_add(&messages->outlet, whole.bytes, vital);
    if (waiting && vital)
        notify(messages, line);
}

static void screen_changed(void *context)
{
    struct messages *messages = context;
    if (messages->outlet.paused && !terminal_is_busy(messages->terminal))
        outlet_pause(&messages->outlet, false);
}

void messages_start(struct messages *messages)
{
    messages->terminal->screen_changed = (struct terminal_hook){screen_changed, messages};
    report_divert(take, messages);
}

/* What follows the hint's last appearance. An agent may put its options after its name. */
static const char *after_hint(struct arena *arena, const char *text, const char *hint)
{
    const char *name = arena_copy(arena, hint, strcspn(hint, " ")), *rest = hint + strlen(name);
    const char *last = "";
    for (const char *at = text; *name && (at = strstr(at, name));) {
        at += strlen(name);
        const char *found = memmem(at, strcspn(at, "\n"), rest, strlen(rest));
        if (found && (found == at || text_after(at, " -")))
            last = found + strlen(rest);
    }
    return last;
}

void messages_add_last(const struct messages *messages)
{
    if (!loader_shows(messages->loader, HUTCH_NOTE))
        return;
    if (messages->terminal->filter.dropped_copy && messages->terminal->filtering)
        say("a program tried to write to the clipboard; --copy allows that");
    auto_arena struct arena scratch = {0};
    const char *text = terminal_last_text(&scratch, messages->terminal);
    for (const char *const *hint = plan_topic(messages->loader->plan, "resume-hints"); *hint;
         hint++) {
        const char *last = after_hint(&scratch, text, *hint);
        if (strspn(last, IDENTIFIER))
            say("to resume in the sandbox: hutch %s%.*s", *hint, (int)strspn(last, IDENTIFIER),
                last);
    }
}
