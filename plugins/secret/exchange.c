#include "exchange.h"

#include <stdio.h>
#include <string.h>

static const char *status_for(enum notice_kind kind)
{
    static const char *const statuses[NOTICE_KINDS] = {[NOTICE_RULE] = "403 Forbidden",
                                                       [NOTICE_HOST] = "403 Forbidden",
                                                       [NOTICE_MALFORMED] = "400 Bad Request",
                                                       [NOTICE_TOO_LARGE] =
                                                           "431 Request Header Fields Too Large",
                                                       [NOTICE_UPSTREAM] = "502 Bad Gateway"};
    return statuses[kind];
}

/* API clients, gh among them, show an error's text only if it is the "message" of a JSON body. */
static void write_refusal(struct exchange *exchange, const struct notice *notice)
{
    const struct message *request = &exchange->request;
    const char *accept = fields_get(&request->headers, "Accept");
    bool json = accept && strstr(accept, "json");
    auto_arena struct arena scratch = {0};
    const char *text = arena_printf(&scratch, "hutch: refused: %s", notice->advice);
    auto_buffer struct buffer body = {0};
    if (json) {
        buffer_add_text(&body, "{\"message\":");
        buffer_add_json(&body, text);
        buffer_add_text(&body, "}\n");
    } else {
        buffer_printf(&body, "%s\n", text);
    }
    buffer_printf(&exchange->to_client,
                  "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n%s",
                  status_for(notice->kind), json ? "application/json" : "text/plain", body.size,
                  text_equal(notice->method, "HEAD") ? "" : body.bytes);
}

bool exchange_refuse(struct exchange *exchange, enum notice_kind kind, const char *format, ...)
{
    struct notice notice = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.advice, sizeof notice.advice, format, arguments);
    va_end(arguments);
    if (exchange->request.has_head)
        snprintf(notice.method, sizeof notice.method, "%s",
                 llhttp_method_name(exchange->request.parser.method));
    snprintf(notice.path, sizeof notice.path, "%s", exchange->path ? exchange->path : "");
    exchange->notify(exchange->context, &notice);
    if (!exchange->answered)
        write_refusal(exchange, &notice);
    exchange->ended = true;
    return false;
}

void exchange_start(struct exchange *exchange)
{
    message_start(&exchange->request, HTTP_REQUEST, &request_hooks, exchange);
    message_start(&exchange->response, HTTP_RESPONSE, &response_hooks, exchange);
    exchange->path = NULL;
    exchange->asked = exchange->answered = false;
    exchange->wants_websocket = exchange->must_be_query = false;
    buffer_free(&exchange->query);
    scrubber_free(&exchange->scrubber);
    for (size_t i = 0; i < exchange->site->secret_count; i++) {
        const struct secret *secret = exchange->site->secrets[i];
        if (secret->value)
            scrubber_learn(&exchange->scrubber, secret->value, secret->placeholder);
    }
}

static void move_on(struct exchange *exchange)
{
    if (exchange->ended || exchange->is_websocket || !exchange->response.complete)
        return;
    if (!exchange->answered)
        message_start(&exchange->response, HTTP_RESPONSE, &response_hooks, exchange);
    else if (exchange->request.complete)
        exchange_start(exchange);
}

size_t exchange_from_client(struct exchange *exchange, const char *bytes, size_t size)
{
    if (exchange->is_websocket && !exchange->ended) {
        buffer_add(&exchange->to_server, bytes, size);
        return size;
    }
    struct message *request = &exchange->request;
    size_t taken = 0;
    while (taken < size && !exchange->ended && !request->complete) {
        taken += message_read(request, bytes + taken, size - taken);
        if (request->error && !exchange->ended)
            exchange_refuse(exchange, request->too_large ? NOTICE_TOO_LARGE : NOTICE_MALFORMED,
                            "the request is not valid: %s", request->error);
        move_on(exchange);
    }
    return taken;
}

void exchange_from_server(struct exchange *exchange, const char *bytes, size_t size)
{
    struct message *response = &exchange->response;
    for (size_t taken = 0; taken < size && !exchange->ended;) {
        if (exchange->is_websocket) {
            taken += response_frames(exchange, bytes + taken, size - taken);
        } else if (!exchange->asked || response->complete) {
            exchange->ended = true;
        } else {
            taken += message_read(response, bytes + taken, size - taken);
            if (response->error && !exchange->ended)
                exchange_refuse(exchange, NOTICE_UPSTREAM, "the response is not valid: %s",
                                response->error);
            move_on(exchange);
        }
    }
}

void exchange_server_closed(struct exchange *exchange)
{
    if (!exchange->ended && exchange->answered && !exchange->response.complete)
        llhttp_finish(&exchange->response.parser);
    exchange->ended = true;
}

void exchange_free(struct exchange *exchange)
{
    message_free(&exchange->request);
    message_free(&exchange->response);
    scrubber_free(&exchange->scrubber);
    buffer_free(&exchange->to_server);
    buffer_free(&exchange->to_client);
    buffer_free(&exchange->query);
    buffer_free(&exchange->frame_head);
}
