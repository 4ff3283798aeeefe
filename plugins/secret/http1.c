/* HTTP/1 on either side: one stream at a time. */
#include <stdlib.h>
#include <string.h>

#include "leg.h"
#include "message.h"
#include "request.h"
#include "response.h"

enum { INTERNAL_ERROR = 2, REFUSED_STREAM = 7 };

struct http1 {
    struct leg leg;
    struct stream *stream; /* or NULL between two */
    struct message message;
    bool closed;
};

static struct stream *stream_of(struct message *message)
{
    return OWNER_OF(message, struct http1, message)->stream;
}

static void write_fields(const struct fields *fields, struct buffer *out)
{
    EACH_FIELD (field, fields)
        buffer_printf(out, "%s: %s\r\n", field->name, field->value);
    buffer_add_text(out, "\r\n");
}

static void write_head(struct stream *stream, struct head *head, struct buffer *out)
{
    if (head->version == HTTP_2 && head->has_body && !fields_get(&head->headers, "Content-Length"))
        fields_set(&stream->arena, &head->headers, "Transfer-Encoding", "chunked");
    unsigned minor = head->version != HTTP_1_0;
    if (head->method)
        buffer_printf(out, "%s %s HTTP/1.%u\r\n", head->method, head->target, minor);
    else
        buffer_printf(out, "HTTP/1.%u %03u %s\r\n", minor, head->status,
                      head->reason ? head->reason : "");
    write_fields(&head->headers, out);
}

static void write_body(struct flow *flow, struct buffer *out)
{
    if (!flow->chunked && out->size == 0) {
        struct buffer spare = *out;
        *out = flow->body;
        flow->body = spare;
        return;
    }
    if (flow->chunked)
        buffer_printf(out, "%zx\r\n", flow->body.size);
    buffer_add(out, flow->body.bytes, flow->body.size);
    if (flow->chunked)
        buffer_add_text(out, "\r\n");
    buffer_drop(&flow->body, flow->body.size);
}

/* Returns whether it wrote anything. */
static bool write_flow(struct stream *stream, struct head *head, struct flow *flow,
                       struct buffer *out)
{
    if (!flow->ready || out->size >= WINDOW ||
        (flow->begun && flow->body.size == 0 && flow->ended == flow->finished))
        return false;
    if (!flow->begun) {
        write_head(stream, head, out);
        flow->begun = true;
        flow->chunked = head->has_body && fields_get(&head->headers, "Transfer-Encoding");
    }
    if (flow->body.size > 0)
        write_body(flow, out);
    if (flow->ended && flow->chunked && !flow->finished) {
        buffer_add_text(out, "0\r\n");
        write_fields(&head->trailers, out);
    }
    flow->finished = flow->ended;
    return true;
}

static void free_leg(struct leg *leg)
{
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    message_free(&http1->message);
    buffer_free(&leg->out);
    free(http1);
}

static struct leg *new_leg(struct leg leg)
{
    struct http1 *http1 = must_realloc(NULL, sizeof *http1);
    *http1 = (struct http1){.leg = leg};
    return &http1->leg;
}

/* ---- Toward the client ---- */

static bool on_request_head(struct message *message)
{
    request_head(stream_of(message));
    return !stream_of(message)->refused;
}

static bool on_request_body(struct message *message, const char *bytes, size_t size)
{
    request_body(stream_of(message), bytes, size);
    return !stream_of(message)->refused;
}

static bool on_request_end(struct message *message)
{
    request_end(stream_of(message));
    return true;
}

static size_t read_client(struct leg *leg, const char *bytes, size_t size)
{
    static const struct message_hooks hooks = {on_request_head, on_request_body, on_request_end};
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    struct message *message = &http1->message;
    if (leg->ended || size == 0)
        return 0;
    if (!http1->stream) {
        http1->stream = stream_new(leg->exchange);
        message_free(message);
        *message = (struct message){&hooks, &http1->stream->arena, &http1->stream->request};
        message_start(message, HTTP_REQUEST);
    }
    struct stream *stream = http1->stream;
    if (stream->tunnel) {
        buffer_add(&stream->up.body, bytes, size);
        return size;
    }
    if (message->complete || stream->refused)
        return 0;
    size_t taken = message_read(message, bytes, size);
    if (message->error)
        stream_refuse(stream, message->too_large ? NOTICE_TOO_LARGE : NOTICE_MALFORMED,
                      "the request is not valid: %s", message->error);
    return taken;
}

static bool write_client(struct leg *leg)
{
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    struct stream *stream = http1->stream;
    if (leg->ended)
        return false;
    if (!stream)
        return leg->ended = leg->exchange->retiring || http1->closed;
    while (stream->interim_sent < stream->interim_count)
        write_head(stream, &stream->interim[stream->interim_sent++], &leg->out);
    if (stream->refused && !stream->down.begun)
        fields_set(&stream->arena, &stream->response.headers, "Connection", "close");
    bool wrote = write_flow(stream, &stream->response, &stream->down, &leg->out);
    leg->paused = stream->up.body.size >= WINDOW;

    /* A server may answer an upload that it has not read yet, and still want the rest. */
    bool whole = http1->message.complete && !stream->tunnel;
    bool broken =
        (stream->cut && stream->down.body.size == 0) ||
        (http1->closed && !http1->message.complete && !stream->up.ready && !stream->refused);
    if (!broken && !(stream->down.finished && (whole || stream->refused || !stream->with_server)))
        return wrote;
    leg->ended = broken || !whole || stream->refused;
    stream->with_client = leg->paused = false;
    http1->stream = NULL;
    return true;
}

static void client_closed(struct leg *leg)
{
    OWNER_OF(leg, struct http1, leg)->closed = true;
}

struct leg *http1_toward_client(struct exchange *exchange)
{
    return new_leg((struct leg){exchange, .read = read_client, .write = write_client,
                                .closed = client_closed, .free = free_leg});
}

/* ---- Toward the server ---- */

static bool on_response_head(struct message *message)
{
    struct stream *stream = stream_of(message);
    unsigned status = stream->response.status;
    message->bodiless = status < 200 || status == 204 || status == 304 ||
                        text_equal(stream->request.method, "HEAD");
    stream->response.has_body &= !message->bodiless;
    response_head(stream);
    return !stream->refused;
}

static bool on_response_body(struct message *message, const char *bytes, size_t size)
{
    response_body(stream_of(message), bytes, size);
    return !stream_of(message)->refused;
}

static bool on_response_end(struct message *message)
{
    if (message->parser.status_code >= 200)
        response_end(stream_of(message));
    return true;
}

static void await_response(struct http1 *http1)
{
    static const struct message_hooks hooks = {on_response_head, on_response_body, on_response_end};
    message_free(&http1->message);
    http1->message = (struct message){&hooks, &http1->stream->arena, &http1->stream->response};
    message_start(&http1->message, HTTP_RESPONSE);
}

static void drop_server(struct http1 *http1)
{
    if (http1->stream) {
        response_cut(http1->stream, INTERNAL_ERROR);
        http1->stream->with_server = false;
    }
    http1->stream = NULL;
    http1->leg.ended = http1->leg.exchange->retiring = true;
}

static size_t read_server(struct leg *leg, const char *bytes, size_t size)
{
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    struct message *message = &http1->message;
    for (size_t taken = 0; taken < size && !leg->ended;) {
        struct stream *stream = http1->stream;
        if (stream && stream->tunnel) {
            response_body(stream, bytes + taken, size - taken);
            break;
        }
        if (!stream || message->complete) {
            drop_server(http1);
            break;
        }
        taken += message_read(message, bytes + taken, size - taken);
        if (message->error)
            stream_refuse(stream, NOTICE_UPSTREAM, "the response is not valid: %s", message->error);
        if (stream->refused)
            drop_server(http1);
        else if (message->complete && message->parser.status_code < 200 && !stream->tunnel)
            await_response(http1);
    }
    return size;
}

/* Begins the oldest request that waits, or turns all away if the server has left. */
static bool take_next(struct http1 *http1)
{
    bool changed = false;
    struct stream *stream = NULL;
    EACH_STREAM (stream, http1->leg.exchange) {
        if (!stream->up.ready || stream->up.begun || stream->answered_here || stream->cut)
            continue;
        changed = true;
        if (http1->leg.ended || !stream->with_client) {
            response_cut(stream, REFUSED_STREAM);
            continue;
        }
        http1->stream = stream;
        stream->with_server = true;
        await_response(http1);
        break;
    }
    return changed;
}

static bool write_server(struct leg *leg)
{
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    bool changed = !http1->stream && take_next(http1);
    struct stream *stream = http1->stream;
    if (!stream)
        return changed;
    if (!stream->refused)
        changed |= write_flow(stream, &stream->request, &stream->up, &leg->out);
    leg->paused = stream->down.body.size >= WINDOW;
    if (http1->message.complete && stream->up.finished && !stream->tunnel) {
        stream->with_server = leg->paused = false;
        http1->stream = NULL;
        return true;
    }
    if (stream->refused || (!stream->with_client && leg->exchange->refreshing != stream)) {
        drop_server(http1);
        return true;
    }
    return changed;
}

static void server_closed(struct leg *leg)
{
    struct http1 *http1 = OWNER_OF(leg, struct http1, leg);
    if (http1->stream && http1->message.has_head && !http1->message.complete)
        llhttp_finish(&http1->message.parser);
    drop_server(http1);
}

struct leg *http1_toward_server(struct exchange *exchange)
{
    return new_leg((struct leg){exchange, .read = read_server, .write = write_server,
                                .closed = server_closed, .free = free_leg});
}
