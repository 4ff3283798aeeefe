#include "tokens.h"

#include <string.h>

#include "coding.h"
#include "form.h"
#include "presented.h"
#include "swap.h"

#define FORM_TYPE "application/x-www-form-urlencoded"
#define JSON_TYPE "application/json"

/* A request's body, in either of its two forms. */
struct parameters {
    struct fields fields;
    bool json;
};

bool tokens_is_refresh(const struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    for (size_t i = 0; i < site->login_count; i++)
        if (rules_may_cover(&site->logins[i]->token_url, stream->request.method, stream->path))
            return true;
    return false;
}

static bool read_parameters(struct stream *stream, struct parameters *parameters)
{
    struct arena *arena = &stream->arena;
    const char *text = stream_take_text(stream);
    const struct json *root = dotted_parse(arena, text);
    parameters->json = root;
    if (!root)
        parameters->fields = form_parse(arena, text, "&");
    JSON_EACH (member, root) {
        /* A key with dots would be written out as nested objects. */
        if ((member->type != JSON_STRING && member->type != JSON_NULL) || strchr(member->key, '.'))
            return false;
        if (member->type == JSON_STRING)
            fields_add(arena, &parameters->fields, member->key, member->text);
    }
    return !fields_get(&stream->request.headers, "Content-Encoding");
}

/* It is written out as it was understood, so that the server cannot read something else. */
static const char *write_parameters(struct stream *stream, const struct parameters *parameters)
{
    struct arena *arena = &stream->arena;
    /* An answer in another form would lose the new tokens, after the old one was spent. */
    fields_set(arena, &stream->request.headers, "Accept", JSON_TYPE);
    fields_set(arena, &stream->request.headers, "Content-Type",
               parameters->json ? JSON_TYPE : FORM_TYPE);
    if (!parameters->json)
        return form_write(arena, &parameters->fields);
    struct json *root = dotted_object(arena);
    EACH_FIELD (field, &parameters->fields)
        dotted_set(arena, root, field->name, field->value);
    return dotted_write(arena, root);
}

static bool is_grant(struct stream *stream, const struct field *field)
{
    const char *name = field_name(&stream->arena, field);
    return *field->value &&
           (presented_is_parameter(field->name) || text_ends(name, "token") ||
            text_ends(name, "assertion") || text_equal(name, "code") || text_ends(name, "-code"));
}

static const struct json *ask(struct stream *stream, enum notice_kind kind, const char *text)
{
    struct keeper *keeper = stream->exchange->keeper;
    struct notice notice = stream_notice(stream, kind);
    notice.credential = (uint32_t)stream->login->index;
    return keeper->ask(keeper, &stream->arena, &notice, text);
}

/* Returns whether the answer has a reply for the client. */
static bool pass_reply(struct stream *stream, const struct json *answer)
{
    struct json *reply = json_get(answer, "reply");
    if (!reply)
        return false;
    if (!json_get(reply, "scope"))
        dotted_set(&stream->arena, reply, "scope", stream->scope);
    stream_answer(stream, 200, JSON_TYPE, dotted_write(&stream->arena, reply));
    return true;
}

static bool find_login(struct stream *stream, const struct fields *fields)
{
    const struct site *site = stream->exchange->site;
    EACH_FIELD (field, fields) {
        bool ours = false;
        for (size_t i = 0; !stream->login && i < site->login_count; i++) {
            ours =
                text_equal(field->name, "refresh_token") &&
                text_equal(field->value, credential_text(site->logins[i], "refresh-placeholder")) &&
                rules_find(&site->logins[i]->token_url, "POST", stream->path);
            stream->login = ours ? site->logins[i] : NULL;
        }
        /* A tool's own client secret is public, and gets nothing without the refresh token. */
        if (!ours && is_grant(stream, field) && !text_equal(field->name, "client_secret"))
            return presented_refuse(stream, "parameter", field->name);
    }
    if (stream->login && fields_count(fields, "grant_type") == 1 &&
        text_equal(fields_get(fields, "grant_type"), "refresh_token"))
        return true;
    return stream_refuse(stream, NOTICE_FOREIGN,
                         "under --seal, only the login that hutch gave can be refreshed; log in "
                         "outside hutch");
}

static bool begin_refresh(struct stream *stream, struct fields *fields)
{
    struct exchange *exchange = stream->exchange;
    if (!find_login(stream, fields))
        return false;
    /* Waiting here would keep that one from ever ending. */
    if (exchange->refreshing)
        return stream_refuse(stream, NOTICE_LIMIT, "another refresh is under way; try again");
    stream->scope = fields_get(fields, "scope");
    const struct json *answer = ask(stream, NOTICE_REFRESH, "");
    const char *token = dotted_text(answer, "refresh"), *problem = dotted_text(answer, "problem");
    if (pass_reply(stream, answer))
        return false;
    if (!token)
        return stream_refuse(stream, NOTICE_RENEWAL,
                             "%s was not refreshed (%s); log in again outside hutch",
                             stream->login->name, problem ? problem : "no answer in time");
    exchange->refreshing = stream;
    scrubber_learn(&stream->scrubber, token, fields_get(fields, "refresh_token"));
    fields_set(&stream->arena, fields, "refresh_token", token);
    return true;
}

static bool begin_exchange(struct stream *stream, struct fields *fields)
{
    size_t first = stream->use_count;
    EACH_FIELD (field, fields) {
        struct use use = {.place = IN_BODY, .header = 0, .before = field->name};
        if (is_grant(stream, field) && !presented_claim(stream, field->name, field->value, use))
            return presented_refuse(stream, "parameter", field->name);
    }
    if (stream->use_count == 0)
        return stream_refuse(stream, NOTICE_ANONYMOUS,
                             "under --seal, an exchange needs the login that hutch gave");
    if (!swap_fetch(stream))
        return false;
    for (size_t i = first; i < stream->use_count; i++) {
        const char *value = dotted_text(stream->uses[i].values, "value");
        fields_set(&stream->arena, fields, stream->uses[i].before, value ? value : "");
    }
    return true;
}

const char *tokens_request(struct stream *stream)
{
    struct parameters parameters = {0};
    if (!read_parameters(stream, &parameters)) {
        stream_refuse(stream, NOTICE_MALFORMED, "a token request is a form, or JSON of strings");
        return NULL;
    }
    bool going = stream->exchanges
                     ? begin_exchange(stream, &parameters.fields)
                     : swap_fetch(stream) && begin_refresh(stream, &parameters.fields);
    return going ? write_parameters(stream, &parameters) : NULL;
}

static void answer_exchange(struct stream *stream, const char *text)
{
    struct arena *arena = &stream->arena;
    const struct json *root = dotted_parse(arena, text);
    struct json *reply = dotted_object(arena);
    for (const char *const *key = LIST("token", "access_token"); *key; key++) {
        const char *token = dotted_text(root, *key);
        if (token && !strpbrk(token, "\r\n"))
            dotted_set(arena, reply, *key,
                       token_wrap(arena, stream->exchange->keeper->wrap_key,
                                  presented_owner(stream->exchange->site), token));
    }
    if (!reply->first) {
        stream_refuse(stream, NOTICE_UPSTREAM, "the server's answer to an exchange has no token");
        return;
    }
    for (const char *const *key = LIST("expires_in", "issued_at", "scope", "token_type"); *key;
         key++)
        dotted_put(arena, reply, *key, json_get(root, *key));
    stream_answer(stream, 200, JSON_TYPE, dotted_write(arena, reply));
}

void tokens_response(struct stream *stream)
{
    const char *text = stream_take_text(stream);
    if (stream->exchanges) {
        answer_exchange(stream, text);
        return;
    }
    stream->exchange->refreshing = NULL;
    if (!pass_reply(stream, ask(stream, NOTICE_REFRESHED, text)))
        stream_refuse(stream, NOTICE_UPSTREAM, "the server's answer to a refresh has no token");
}

void tokens_give_up(struct stream *stream)
{
    if (stream->exchange->refreshing != stream)
        return;
    stream->exchange->refreshing = NULL;
    const struct json *answer = ask(stream, NOTICE_REFRESHED, "");
    if (!stream->answered_here)
        pass_reply(stream, answer);
}
