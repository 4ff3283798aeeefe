#include "refusals.h"

static const char *const reasons[NOTICE_KINDS] = {
    [NOTICE_RULE] = "rule",           [NOTICE_HOST] = "host",
    [NOTICE_MALFORMED] = "malformed", [NOTICE_TOO_LARGE] = "too-large",
    [NOTICE_UPSTREAM] = "upstream",   [NOTICE_HANDSHAKE] = "handshake",
    [NOTICE_LIMIT] = "limit"};

/* `members` are names and values in turn. */
static void emit(hutch *h, const char *type, const struct site *site, const char *const *members)
{
    auto_buffer struct buffer fields = {0};
    buffer_printf(&fields, "{\"host\":\"%s\",\"port\":%u", site->host, site->port);
    for (; *members; members += 2) {
        buffer_printf(&fields, ",\"%s\":", members[0]);
        buffer_add_json(&fields, members[1]);
    }
    buffer_add_text(&fields, "}");
    hutch_emit(h, type, fields.bytes);
}

static void count(hutch *h, struct refusals *refusals, const struct site *site,
                  const struct notice *notice)
{
    auto_buffer struct buffer place = {0};
    if (notice->kind == NOTICE_RULE)
        buffer_printf(&place, "%s %s%s", notice->method, site->authority, notice->path);
    else
        buffer_printf(&place, "a request to %s", site->authority);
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

bool refusals_hear(hutch *h, struct refusals *refusals, const struct sites *sites,
                   struct notice *notice)
{
    if (notice->kind >= NOTICE_KINDS || notice->site >= sites->count)
        return false;
    const struct site *site = &sites->items[notice->site];
    if (notice->kind == NOTICE_USED) {
        if (notice->secret >= site->secret_count)
            return false;
        emit(h, "secret", site, LIST("name", site->secrets[notice->secret]->name));
        return true;
    }
    notice->method[sizeof notice->method - 1] = '\0';
    notice->path[sizeof notice->path - 1] = '\0';
    notice->advice[sizeof notice->advice - 1] = '\0';
    emit(h, "http-refused", site,
         LIST("method", notice->method, "path", notice->path, "reason", reasons[notice->kind]));
    count(h, refusals, site, notice);
    return true;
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
