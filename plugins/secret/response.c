/* Passes a response on, with placeholders where it held values. */
#include <string.h>

#include "exchange.h"

enum { SWITCHING = 101, FIRST_FINAL = 200, NO_CONTENT = 204, NOT_MODIFIED = 304 };

static void scrub_output(struct exchange *exchange, size_t from)
{
    struct buffer *out = &exchange->to_client;
    if (out->size > from)
        scrubber_apply(&exchange->scrubber, out->bytes + from, out->size - from);
}

static bool on_head(struct exchange *exchange)
{
    struct message *response = &exchange->response;
    unsigned status = response->parser.status_code;
    if (status == SWITCHING && !exchange->wants_websocket)
        return exchange_refuse(exchange, NOTICE_UPSTREAM, "the server switched protocols unasked");
    exchange->is_websocket = status == SWITCHING;
    exchange->answered = status == SWITCHING || status >= FIRST_FINAL;
    response->bodiless = status < FIRST_FINAL || status == NO_CONTENT || status == NOT_MODIFIED ||
                         exchange->request.parser.method == HTTP_HEAD;

    size_t start = exchange->to_client.size;
    buffer_printf(&exchange->to_client, "HTTP/1.%u %03u %s\r\n", response->parser.http_minor,
                  status, buffer_text(&response->line));
    fields_write(&response->headers, &exchange->to_client);
    scrub_output(exchange, start);
    return true;
}

static void pass_body(struct exchange *exchange, const char *bytes, size_t size, bool last)
{
    struct scrubber *scrubber = &exchange->scrubber;
    scrubber_feed(scrubber, bytes, size, last);
    message_write_body(&exchange->response, scrubber->bytes.bytes, scrubber->ready,
                       &exchange->to_client);
}

static bool on_body(struct exchange *exchange, const char *bytes, size_t size)
{
    pass_body(exchange, bytes, size, false);
    return true;
}

static bool on_end(struct exchange *exchange)
{
    pass_body(exchange, "", 0, true);
    size_t start = exchange->to_client.size;
    message_write_end(&exchange->response, &exchange->to_client);
    scrub_output(exchange, start);
    return true;
}

const struct message_hooks response_hooks = {on_head, on_body, on_end};

/* Whether these bytes are a whole frame head (RFC 6455, 5.2), and if so the payload's size. */
static bool frame_size(const struct buffer *head, uint64_t *size)
{
    const unsigned char *bytes = (const unsigned char *)head->bytes;
    if (head->size < 2)
        return false;
    unsigned brief = bytes[1] & 0x7fU;
    size_t width = brief == 127 ? 8 : brief == 126 ? 2 : 0, mask = bytes[1] & 0x80U ? 4 : 0;
    if (head->size < 2 + width + mask)
        return false;
    *size = width ? 0 : brief;
    for (size_t i = 0; i < width; i++)
        *size = *size << 8 | bytes[2 + i];
    return true;
}

/* Frames are followed only to know where nothing more may be held back. */
size_t response_frames(struct exchange *exchange, const char *bytes, size_t size)
{
    if (exchange->frame_left == 0) {
        buffer_add(&exchange->frame_head, bytes, 1);
        if (frame_size(&exchange->frame_head, &exchange->frame_left)) {
            buffer_add(&exchange->to_client, exchange->frame_head.bytes, exchange->frame_head.size);
            buffer_drop(&exchange->frame_head, exchange->frame_head.size);
        }
        return 1;
    }
    size = size < exchange->frame_left ? size : (size_t)exchange->frame_left;
    exchange->frame_left -= size;
    scrubber_feed(&exchange->scrubber, bytes, size, exchange->frame_left == 0);
    buffer_add(&exchange->to_client, exchange->scrubber.bytes.bytes, exchange->scrubber.ready);
    return size;
}
