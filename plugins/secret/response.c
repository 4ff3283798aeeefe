#include "response.h"

#include <string.h>

#include "redirects.h"
#include "swap.h"
#include "tokens.h"

enum { SWITCHING = 101, FIRST_FINAL = 200, FIRST_UNSUCCESSFUL = 300, UNAUTHORISED = 401 };
enum { INTERIM_MAX = 16 };

static void scrub_fields(struct stream *stream, struct fields *fields)
{
    /* A cookie is a credential too. */
    if (stream->exchange->site->sealed)
        fields_remove(fields, "Set-Cookie");
    EACH_FIELD (field, fields) {
        char *name = arena_strdup(&stream->arena, field->name);
        scrubber_apply(&stream->scrubber, name, strlen(name));
        scrubber_apply(&stream->scrubber, field->value, strlen(field->value));
        field->name = name;
    }
}

static void pass_interim(struct stream *stream)
{
    if (stream->interim_count < INTERIM_MAX)
        *ARENA_PUSH(&stream->arena, stream->interim, stream->interim_count) = stream->response;
    stream->response = (struct head){0};
    if (stream->interim_count == INTERIM_MAX)
        stream_refuse(stream, NOTICE_UPSTREAM, "the server gives too many interim responses");
}

void response_head(struct stream *stream)
{
    struct head *response = &stream->response;
    unsigned status = response->status;
    if (response->reason)
        scrubber_apply(&stream->scrubber, response->reason, strlen(response->reason));
    scrub_fields(stream, &response->headers);
    if (status == SWITCHING && !stream->upgrade) {
        stream_refuse(stream, NOTICE_UPSTREAM, "the server switched protocols unasked");
        return;
    }
    if (status < FIRST_FINAL && status != SWITCHING) {
        pass_interim(stream);
        return;
    }
    stream->catching = (stream->login || stream->exchanges) && status < FIRST_UNSUCCESSFUL;
    if (stream->catching)
        return;
    tokens_give_up(stream);
    redirects_note(stream);
    /* gRPC's UNAUTHENTICATED is its 401. */
    bool rejected =
        status == UNAUTHORISED || text_equal(fields_get(&response->headers, "grpc-status"), "16");
    if (stream->answered_here || (rejected && !swap_rejected(stream)))
        return;
    stream->tunnel = status == SWITCHING;
    if (stream->tunnel)
        stream->frames =
            strcasecmp(stream->upgrade, "websocket") == 0 ? FRAMES_WEBSOCKET : FRAMES_SPDY;
    else if (text_after(fields_get(&response->headers, "Content-Type"), "application/grpc") &&
             !text_after(fields_get(&response->headers, "Content-Type"),
                         "application/grpc-web-text"))
        stream->frames = FRAMES_GRPC;
    stream->down.ready = true;
}

static void pass_body(struct stream *stream, const char *bytes, size_t size, bool last)
{
    scrubber_feed(&stream->scrubber, bytes, size, last, &stream->down.body);
}

static uint64_t big_endian(const unsigned char *bytes, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Whether the bytes in `frame_head` are a whole one, and if so the payload's size. */
static bool read_frame_head(struct stream *stream)
{
    const unsigned char *bytes = (const unsigned char *)stream->frame_head.bytes;
    size_t start = 1, width = 4, mask = 0, size = stream->frame_head.size;
    if (stream->frames == FRAMES_SPDY)
        start = 5, width = 3;
    if (stream->frames == FRAMES_WEBSOCKET) { /* RFC 6455, 5.2 */
        unsigned brief = size < 2 ? 0 : bytes[1] & 0x7fU;
        start = 2, width = brief == 127 ? 8 : brief == 126 ? 2 : 0;
        mask = size >= 2 && bytes[1] & 0x80U ? 4 : 0;
    }
    if (size < start + width + mask)
        return false;
    stream->frame_left = width ? big_endian(bytes + start, width) : bytes[1] & 0x7fU;
    return true;
}

/* Frames are followed only to know where nothing more may be held back. Returns what it took. */
static size_t pass_frame(struct stream *stream, const char *bytes, size_t size)
{
    if (stream->frame_left == 0) {
        buffer_add(&stream->frame_head, bytes, 1);
        buffer_add(&stream->down.body, bytes, 1);
        if (read_frame_head(stream))
            buffer_drop(&stream->frame_head, stream->frame_head.size);
        return 1;
    }
    size = size < stream->frame_left ? size : (size_t)stream->frame_left;
    stream->frame_left -= size;
    pass_body(stream, bytes, size, stream->frame_left == 0);
    return size;
}

void response_body(struct stream *stream, const char *bytes, size_t size)
{
    if (stream->answered_here)
        return;
    if (stream->catching) {
        if (!stream_gather(stream, bytes, size, TOKEN_MESSAGE_MAX))
            stream_refuse(stream, NOTICE_UPSTREAM, "the server's answer with tokens is too long");
    } else if (stream->frames == FRAMES_NONE) {
        pass_body(stream, bytes, size, false);
    } else {
        for (size_t taken = 0; taken < size;)
            taken += pass_frame(stream, bytes + taken, size - taken);
    }
}

void response_end(struct stream *stream)
{
    if (stream->answered_here)
        return;
    if (stream->catching) {
        tokens_response(stream);
        return;
    }
    pass_body(stream, "", 0, true);
    scrub_fields(stream, &stream->response.trailers);
    stream->down.ended = true;
    if (text_equal(fields_get(&stream->response.trailers, "grpc-status"), "16"))
        swap_rejected(stream);
}

void response_cut(struct stream *stream, uint32_t reason)
{
    tokens_give_up(stream);
    if (stream->down.ended || stream->cut)
        return;
    stream->cut = true;
    stream->cut_reason = reason;
}
