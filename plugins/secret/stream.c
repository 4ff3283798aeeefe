#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "target.h"

enum { GATHERED_MAX = 256 * 1024 * 1024, SUGGESTED_PATH_MAX = 200, EXPIRY_MARGIN_SECONDS = 1 };

bool values_run_out(const struct json *values)
{
    const char *expires = dotted_text(values, "expires");
    return json_true(json_get(values, "renews")) && expires &&
           strtoll(expires, NULL, 10) <= time(NULL) + EXPIRY_MARGIN_SECONDS;
}

struct stream *stream_new(struct exchange *exchange)
{
    struct stream *stream = must_realloc(NULL, sizeof *stream);
    *stream = (struct stream){.exchange = exchange, .with_client = true};
    TAILQ_INSERT_TAIL(&exchange->streams, stream, link);
    return stream;
}

void stream_free(struct stream *stream)
{
    TAILQ_REMOVE(&stream->exchange->streams, stream, link);
    stream->exchange->keeper->gathered -= stream->gathered.size + stream->taken;
    buffer_free(&stream->gathered);
    buffer_free(&stream->up.body);
    buffer_free(&stream->down.body);
    buffer_free(&stream->frame_head);
    scrubber_free(&stream->scrubber);
    arena_free(&stream->arena);
    free(stream);
}

struct notice stream_notice(const struct stream *stream, enum notice_kind kind)
{
    const struct origin *origin = &stream->exchange->site->origin;
    const char *method = stream->request.method;
    struct notice notice = {.kind = kind, .port = origin->port};
    snprintf(notice.host, sizeof notice.host, "%s", origin->host);
    snprintf(notice.method, sizeof notice.method, "%s", method ? method : "");
    snprintf(notice.path, sizeof notice.path, "%s", stream->path ? stream->path : "");
    return notice;
}

static const char *reason_for(unsigned status)
{
    static const struct {
        unsigned status;
        const char *reason;
    } reasons[] = {{400, "Bad Request"}, {401, "Unauthorized"},
                   {403, "Forbidden"},   {431, "Request Header Fields Too Large"},
                   {502, "Bad Gateway"}, {503, "Service Unavailable"}};
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return "OK";
}

void stream_answer(struct stream *stream, unsigned status, const char *type, const char *body)
{
    stream->answered_here = true;
    if (stream->down.ready) {
        stream->cut = true;
        return;
    }
    struct head *response = &stream->response;
    *response =
        (struct head){.status = status, .reason = arena_strdup(&stream->arena, reason_for(status))};
    fields_add(&stream->arena, &response->headers, "Content-Type", type);
    head_set_length(&stream->arena, response, strlen(body));
    response->has_body &= !text_equal(stream->request.method, "HEAD");
    buffer_add_text(&stream->down.body, response->has_body ? body : "");
    stream->down.ready = stream->down.ended = true;
}

static unsigned status_for(enum notice_kind kind)
{
    static const unsigned statuses[NOTICE_KINDS] = {[NOTICE_MALFORMED] = 400,
                                                    [NOTICE_RENEWAL] = 401,
                                                    [NOTICE_TOO_LARGE] = 431,
                                                    [NOTICE_UPSTREAM] = 502,
                                                    [NOTICE_LIMIT] = 503};
    return statuses[kind] ? statuses[kind] : 403;
}

static void answer_grpc(struct stream *stream, unsigned status, const char *text)
{
    const char *unauthenticated = "16", *unavailable = "14", *permission_denied = "7";
    stream_answer(stream, 200, "application/grpc", "");
    if (stream->cut)
        return;
    struct fields *headers = &stream->response.headers;
    fields_add(&stream->arena, headers, "grpc-status",
               status == 401   ? unauthenticated
               : status >= 500 ? unavailable
                               : permission_denied);
    fields_add(&stream->arena, headers, "grpc-message", target_encode(&stream->arena, text, ""));
}

/* The AWS tools show the text of an error only if it is in the service's own form. S3 reads the
 * outer two elements, and the other XML services the inner. */
static void answer_aws(struct stream *stream, unsigned status, const char *text)
{
    char *plain = arena_strdup(&stream->arena, text);
    for (char *at = plain; (at = strpbrk(at, "<&")); at++)
        *at = '*';
    const char *error =
        arena_printf(&stream->arena, "<Code>HutchRefused</Code><Message>%s</Message>", plain);
    stream_answer(
        stream, status, "text/xml",
        arena_printf(&stream->arena, "<Error>%s<Error>%s</Error></Error>\n", error, error));
}

static bool header_has(const struct stream *stream, const char *name, const char *text)
{
    const char *value = fields_get(&stream->request.headers, name);
    return value && strstr(value, text);
}

/* API clients, gh and kubectl among them, show an error's text only if it is the "message" of a
 * JSON body. */
static void answer_refusal(struct stream *stream, unsigned status, const char *text)
{
    auto_buffer struct buffer json = {0};
    buffer_add_text(&json, "{\"message\":");
    buffer_add_json(&json, text);
    buffer_add_text(&json, "}\n");
    if (header_has(stream, "Content-Type", "application/grpc"))
        answer_grpc(stream, status, text);
    else if (header_has(stream, "Accept", "json") || header_has(stream, "Content-Type", "amz-json"))
        stream_answer(stream, status, "application/json", json.bytes);
    else if (header_has(stream, "Authorization", "AWS4-"))
        answer_aws(stream, status, text);
    else
        stream_answer(stream, status, "text/plain", arena_printf(&stream->arena, "%s\n", text));
}

bool stream_refuse(struct stream *stream, enum notice_kind kind, const char *format, ...)
{
    if (stream->answered_here)
        return false;
    struct notice notice = stream_notice(stream, kind);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.advice, sizeof notice.advice, format, arguments);
    va_end(arguments);
    stream->exchange->keeper->notify(stream->exchange->keeper, &notice);
    stream->refused = true;
    answer_refusal(stream, status_for(kind),
                   arena_printf(&stream->arena, "hutch: refused: %s", notice.advice));
    return false;
}

/* The suggestion gets pasted into a shell, so the path must not end its quotes. */
bool stream_refuse_by_rule(struct stream *stream, enum notice_kind kind, const char *why)
{
    const struct site *site = stream->exchange->site;
    if (site->policy_advice)
        return stream_refuse(stream, kind, "%s; %s", why, site->policy_advice);
    char *path = arena_strdup(&stream->arena, stream->path);
    for (char *at = path; (at = strpbrk(at, "'[")); at++)
        *at = '*';
    const char *more = "";
    if (strlen(path) > SUGGESTED_PATH_MAX) {
        path[SUGGESTED_PATH_MAX] = '\0';
        *strrchr(path, '/') = '\0';
        more = "/**";
    }
    return stream_refuse(stream, kind, "%s; allow it with --allow-http '%s %s%s%s'", why,
                         stream->request.method, site->origin.authority, path, more);
}

bool stream_gather(struct stream *stream, const char *bytes, size_t size, size_t max)
{
    struct keeper *keeper = stream->exchange->keeper;
    if (stream->gathered.size + size > max || keeper->gathered + size > GATHERED_MAX)
        return false;
    keeper->gathered += size;
    buffer_add(&stream->gathered, bytes, size);
    return true;
}

char *stream_take_text(struct stream *stream)
{
    char *text = arena_copy(&stream->arena, stream->gathered.bytes, stream->gathered.size);
    stream->exchange->keeper->gathered -= stream->gathered.size;
    buffer_free(&stream->gathered);
    return text;
}

void stream_take_body(struct stream *stream, struct flow *flow)
{
    stream->taken += stream->gathered.size;
    buffer_free(&flow->body);
    flow->body = stream->gathered;
    stream->gathered = (struct buffer){0};
}
