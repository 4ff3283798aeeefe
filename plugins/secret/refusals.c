#include "refusals.h"

static const char *const reasons[NOTICE_KINDS] = {
    [NOTICE_RULE] = "rule",           [NOTICE_HOST] = "host",
    [NOTICE_MALFORMED] = "malformed", [NOTICE_TOO_LARGE] = "too-large",
    [NOTICE_UPSTREAM] = "upstream",   [NOTICE_HANDSHAKE] = "handshake",
    [NOTICE_LIMIT] = "limit",         [NOTICE_FOREIGN] = "credential",
    [NOTICE_ANONYMOUS] = "anonymous", [NOTICE_NEW_KEY] = "new-key",
    [NOTICE_RENEWAL] = "renewal"};

/* `members` are names and values in turn. */
static void emit(hutch *h, const char *type, const struct notice *notice,
                 const char *const *members)
{
    auto_buffer struct buffer fields = {0};
    buffer_add_text(&fields, "{\"host\":");
    buffer_add_json(&fields, notice->host);
    buffer_printf(&fields, ",\"port\":%u", notice->port);
    for (; *members; members += 2) {
        buffer_printf(&fields, ",\"%s\":", members[0]);
        buffer_add_json(&fields, members[1]);
    }
    buffer_add_text(&fields, "}");
    hutch_emit(h, type, fields.bytes);
}

static void count(hutch *h, struct refusals *refusals, const struct notice *notice)
{
    auto_buffer struct buffer place = {0};
    bool by_request = notice->kind == NOTICE_RULE || notice->kind == NOTICE_ANONYMOUS ||
                      notice->kind == NOTICE_NEW_KEY;
    buffer_printf(&place, "%s %s", by_request ? notice->method : "a request to", notice->host);
    if (notice->port != HTTPS_PORT)
        buffer_printf(&place, ":%u", notice->port);
    buffer_add_text(&place, by_request ? notice->path : "");
    size_t i = 0;
    while (i < refusals->count && !(text_equal(refusals->shown[i].place, place.bytes) &&
                                    text_equal(refusals->shown[i].advice, notice->advice)))
        i++;
    if (i == REFUSALS_SHOWN) {
        refusals->others++;
    } else if (refusals->shown[i].times++ == 0) {
        refusals->shown[i].place = arena_strdup(hutch_arena(h), place.bytes);
        refusals->shown[i].advice = arena_strdup(hutch_arena(h), notice->advice);
        refusals->count++;
    }
}

void refusals_hear_use(hutch *h, const struct notice *notice, const char *name)
{
    emit(h, "secret", notice, LIST("name", name));
}

void refusals_hear(hutch *h, struct refusals *refusals, const struct notice *notice)
{
    emit(h, "http-refused", notice,
         LIST("method", notice->method, "path", notice->path, "reason", reasons[notice->kind]));
    for (const char *const *host = refusals->unreported; *host; host++)
        if (text_ends(notice->host, *host) && notice->kind != NOTICE_RULE &&
            (text_equal(notice->host, *host) ||
             notice->host[strlen(notice->host) - strlen(*host) - 1] == '.'))
            return;
    count(h, refusals, notice);
}

void refusals_report(hutch *h, const struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++) {
        size_t times = refusals->shown[i].times;
        hutch_say(h, HUTCH_NOTE, "refused %s%s: %s", refusals->shown[i].place,
                  times > 1 ? hutch_format(h, " (%zu times)", times) : "",
                  refusals->shown[i].advice);
    }
    if (refusals->others > 0)
        hutch_say(h, HUTCH_NOTE, "refused %zu more to intercepted hosts", refusals->others);
}
