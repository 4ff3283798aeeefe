#include "swap.h"

#include <string.h>

#include "coding.h"
#include "form.h"
#include "helpers/base64.h"
#include "sigv4.h"

/* A shorter password may be an ordinary word, and scrubbing it would damage downloads. */
enum { SCRUBBED_MIN = 16 };

static void learn(struct stream *stream, const struct credential *credential,
                  const struct json *values)
{
    const char *placeholder = credential_text(credential, "placeholder");
    for (const char *const *key = LIST("value", "session"); placeholder && *key; key++) {
        const char *value = dotted_text(values, *key);
        if (value && (credential->anywhere || strlen(value) >= SCRUBBED_MIN))
            scrubber_learn(&stream->scrubber, value, placeholder);
    }
}

static const struct json *ask(struct stream *stream, const struct use *use, enum notice_kind kind)
{
    struct keeper *keeper = stream->exchange->keeper;
    struct notice notice = stream_notice(stream, kind);
    notice.credential = (uint32_t)use->credential->index;
    return keeper->ask(keeper, &stream->arena, &notice, "");
}

static bool refuse_stale(struct stream *stream, const struct use *use, const struct json *values)
{
    const char *problem = dotted_text(values, "problem");
    return stream_refuse(
        stream, NOTICE_RENEWAL,
        "%s is no longer valid and was not renewed (%s); log in again outside hutch",
        use->credential->name, problem ? problem : "no answer in time");
}

static bool fetch_use(struct stream *stream, struct use *use)
{
    struct keeper *keeper = stream->exchange->keeper;
    use->values = keeper->values(keeper, &stream->arena, use->credential->index);
    if (values_run_out(use->values)) {
        use->values = ask(stream, use, NOTICE_EXPIRED);
        if (!use->values || values_run_out(use->values))
            return refuse_stale(stream, use, use->values);
    }
    const char *certificate = dotted_text(use->values, "certificate");
    if (!dotted_text(use->values, "value") && !certificate)
        return refuse_stale(stream, use, use->values);
    /* A certificate is shown once for a connection, so a new one needs another. */
    if (certificate && !text_equal(certificate, stream->exchange->certificate))
        stream->exchange->retiring = true;
    struct notice notice = stream_notice(stream, NOTICE_USED);
    notice.credential = (uint32_t)use->credential->index;
    keeper->notify(keeper, &notice);
    return true;
}

bool swap_fetch(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    struct keeper *keeper = stream->exchange->keeper;
    for (size_t i = 0; i < site->count; i++) {
        const struct json *values = NULL;
        for (struct use *use = stream->uses; use && use < stream->uses + stream->use_count; use++) {
            if (use->credential != site->credentials[i])
                continue;
            if (!values && !fetch_use(stream, use))
                return false;
            values = use->values = values ? values : use->values;
        }
        learn(stream, site->credentials[i],
              values ? values
                     : keeper->values(keeper, &stream->arena, site->credentials[i]->index));
    }
    return true;
}

static void set_basic(struct stream *stream, struct field *field, const char *decoded)
{
    const char *encoded = base64_encode(&stream->arena, decoded, strlen(decoded));
    scrubber_learn(&stream->scrubber, encoded, strrchr(field->value, ' ') + 1);
    field->value = arena_printf(&stream->arena, "Basic %s", encoded);
}

static void swap_anywhere(struct stream *stream, const char *placeholder, const char *value)
{
    EACH_FIELD (field, &stream->request.headers) {
        bool authorises = strcasecmp(field->name, "Authorization") == 0;
        char *basic = authorises ? basic_decode(&stream->arena, field->value) : NULL;
        if (basic && swap_text(basic, strlen(basic), placeholder, value))
            set_basic(stream, field, basic);
        else
            swap_text(field->value, strlen(field->value), placeholder, value);
    }
}

static void swap_query(struct stream *stream, const struct credential *credential,
                       const char *value)
{
    const char *placeholder = credential_text(credential, "placeholder");
    struct fields query = form_parse(&stream->arena, form_of_target(stream->request.target), "&");
    EACH_FIELD (field, &query)
        if (list_has(credential->parameters, field->name) && text_ends(field->value, placeholder))
            field->value = arena_strdup(&stream->arena, value);
    stream->request.target =
        arena_printf(&stream->arena, "%s?%s", stream->path, form_write(&stream->arena, &query));
}

static void swap_use(struct stream *stream, const struct use *use)
{
    struct field *field = &stream->request.headers.items[use->header];
    const char *value = use->unwrapped ? use->unwrapped : dotted_text(use->values, "value");
    const char *user = dotted_text(use->values, "user");
    const char *placeholder =
        use->credential ? credential_text(use->credential, "placeholder") : "x";
    if (use->unwrapped)
        scrubber_learn(&stream->scrubber, value, placeholder);
    if (!value && (use->place == IN_HEADER || use->place == IN_BASIC))
        field->name = NULL; /* the connection's certificate speaks for it */
    else if (!value)
        return;
    else if (use->place == IN_HEADER)
        field->value = arena_printf(&stream->arena, "%s%s", use->before, value);
    else if (use->place == IN_BASIC && user)
        set_basic(stream, field, arena_printf(&stream->arena, "%s:%s", user, value));
    else if (use->place == IN_BASIC)
        set_basic(stream, field,
                  arena_printf(&stream->arena, "%s%s%s", use->before, value, use->after));
    else if (use->place == IN_QUERY && use->credential)
        swap_query(stream, use->credential, value);
    else if (use->place == IN_ANY_HEADER)
        swap_anywhere(stream, placeholder, value);
}

void swap_head(struct stream *stream)
{
    struct fields *headers = &stream->request.headers;
    const struct json *keys = NULL;
    for (size_t i = 0; i < stream->use_count; i++) {
        swap_use(stream, &stream->uses[i]);
        keys = stream->uses[i].place == IN_SIGNATURE ? stream->uses[i].values : keys;
    }
    /* A value can be found only in a response that is not compressed. */
    if (stream->use_count > 0 || stream->login || stream->exchanges) {
        fields_set(&stream->arena, headers, "Accept-Encoding", "identity");
        fields_remove(headers, "Sec-WebSocket-Extensions");
        fields_remove(headers, "Grpc-Accept-Encoding");
    }
    if (keys)
        sigv4_sign(&stream->arena, &stream->request, stream->signing, dotted_text(keys, "key-id"),
                   dotted_text(keys, "value"), dotted_text(keys, "session"));
}

bool swap_rejected(struct stream *stream)
{
    struct keeper *keeper = stream->exchange->keeper;
    /* The answer would wait for the end of that refresh, which only this thread can bring. */
    if (stream->exchange->refreshing)
        return true;
    for (struct use *use = stream->uses; use && use < stream->uses + stream->use_count; use++) {
        if (!use->credential || use->credential->anywhere)
            continue;
        const struct json *values = keeper->values(keeper, &stream->arena, use->credential->index);
        /* Another request may have had it renewed since this one was sent. */
        if (text_equal(dotted_text(values, "serial"), dotted_text(use->values, "serial")))
            values = ask(stream, use, NOTICE_REJECTED);
        const char *certificate = dotted_text(values, "certificate");
        if (certificate && !text_equal(certificate, stream->exchange->certificate))
            stream->exchange->retiring = true;
        if (json_true(json_get(values, "renews")) && dotted_text(values, "problem"))
            return refuse_stale(stream, use, values);
    }
    return true;
}
