/* HTTP/2 on either side, with nghttp2, which checks the frames and the fields. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <nghttp2/nghttp2.h>

#include "leg.h"
#include "request.h"
#include "response.h"

enum {
    STREAMS_MAX = 100,
    RESETS_MAX = 1000, /* in each RESET_SECONDS */
    RESET_SECONDS = 30,
    FIELD_OVERHEAD = 32, /* as RFC 9113 counts a list of fields */
    FRAME_HEAD_SIZE = 9,
    FRAME_MAX = 64 * 1024,
    /* What a peer may send ahead. The server is far away, and the client is not. */
    CLIENT_STREAM_WINDOW = 256 * 1024,
    CLIENT_WINDOW = 2 * 1024 * 1024,
    SERVER_STREAM_WINDOW = 2 * 1024 * 1024,
    SERVER_WINDOW = 16 * 1024 * 1024
};

struct http2 {
    struct leg leg;
    nghttp2_session *session;
    bool toward_client;
    bool said_goodbye;
    size_t head_size; /* of the fields that are being read */
    bool in_trailers;
    unsigned resets;
    time_t resets_since;
};

static struct flow *incoming(const struct http2 *http2, struct stream *stream)
{
    return http2->toward_client ? &stream->up : &stream->down;
}

static struct flow *outgoing(const struct http2 *http2, struct stream *stream)
{
    return http2->toward_client ? &stream->down : &stream->up;
}

static int32_t id_of(const struct http2 *http2, const struct stream *stream)
{
    return http2->toward_client ? stream->client_id : stream->server_id;
}

static bool is_open(const struct http2 *http2, const struct stream *stream)
{
    return http2->toward_client ? stream->with_client : stream->with_server;
}

static size_t head_max(const struct http2 *http2)
{
    return http2->toward_client ? REQUEST_HEAD_MAX : RESPONSE_HEAD_MAX;
}

/* ---- Reading ---- */

static int on_fields_begin(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    struct http2 *http2 = data;
    int32_t id = frame->hd.stream_id;
    struct stream *stream = nghttp2_session_get_stream_user_data(session, id);
    http2->head_size = 0;
    http2->in_trailers = stream && (http2->toward_client || stream->response.status >= 200);
    if (http2->toward_client && !stream) {
        stream = stream_new(http2->leg.exchange);
        stream->client_id = id;
        nghttp2_session_set_stream_user_data(session, id, stream);
    }
    return 0;
}

static void add_field(struct stream *stream, struct head *head, const char *name, char *value)
{
    char *earlier = fields_get(&head->headers, name);
    if (text_equal(name, ":method"))
        head->method = value;
    else if (text_equal(name, ":path"))
        head->target = value;
    else if (text_equal(name, ":status"))
        head->status = (unsigned)strtoul(value, NULL, 10);
    else if (text_equal(name, ":authority"))
        fields_add(&stream->arena, &head->headers, "host", value);
    else if (*name != ':' && !(text_equal(name, "host") && text_equal(earlier, value)))
        fields_add(&stream->arena, &head->headers, name, value);
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                    size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                    void *data)
{
    (void)flags;
    struct http2 *http2 = data;
    struct stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    http2->head_size += name_size + value_size + FIELD_OVERHEAD;
    if (http2->head_size > 4 * head_max(http2))
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    if (!stream || stream->answered_here || http2->head_size > head_max(http2))
        return 0;
    struct head *head = http2->toward_client ? &stream->request : &stream->response;
    const char *key = arena_copy(&stream->arena, name, name_size);
    char *text = arena_copy(&stream->arena, value, value_size);
    if (!http2->in_trailers)
        add_field(stream, head, key, text);
    else if (!list_has(LIST("host", "content-length"), key))
        fields_add(&stream->arena, &head->trailers, key, text);
    return 0;
}

static void on_fields_end(struct http2 *http2, struct stream *stream, bool last)
{
    if (http2->head_size > head_max(http2))
        stream_refuse(stream, http2->toward_client ? NOTICE_TOO_LARGE : NOTICE_UPSTREAM,
                      "the %s is not valid: its head is too long",
                      http2->toward_client ? "request" : "response");
    if (http2->in_trailers || stream->answered_here)
        return;
    struct head *head = http2->toward_client ? &stream->request : &stream->response;
    head->version = HTTP_2;
    head->has_body = !last;
    (http2->toward_client ? request_head : response_head)(stream);
}

static bool resets_too_many(struct http2 *http2)
{
    time_t now = time(NULL);
    if (now - http2->resets_since >= RESET_SECONDS)
        http2->resets_since = now, http2->resets = 0;
    return ++http2->resets > RESETS_MAX;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    struct http2 *http2 = data;
    uint8_t type = frame->hd.type;
    if (type == NGHTTP2_GOAWAY && !http2->toward_client)
        http2->leg.exchange->retiring = true;
    if (type == NGHTTP2_RST_STREAM && http2->toward_client && resets_too_many(http2))
        return nghttp2_session_terminate_session(session, NGHTTP2_ENHANCE_YOUR_CALM);
    struct stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA))
        return 0;
    bool last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (type == NGHTTP2_HEADERS)
        on_fields_end(http2, stream, last);
    if (last)
        (http2->toward_client ? request_end : response_end)(stream);
    return 0;
}

/* A client can also have its streams reset, by breaking a rule on each. */
static int on_invalid_frame(nghttp2_session *session, const nghttp2_frame *frame, int error,
                            void *data)
{
    (void)frame, (void)error;
    struct http2 *http2 = data;
    return http2->toward_client && resets_too_many(http2)
               ? nghttp2_session_terminate_session(session, NGHTTP2_ENHANCE_YOUR_CALM)
               : 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t size, void *data)
{
    (void)flags;
    struct http2 *http2 = data;
    struct stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (!stream)
        return nghttp2_session_consume(session, id, size);
    incoming(http2, stream)->unacknowledged += size;
    (http2->toward_client ? request_body : response_body)(stream, (const char *)bytes, size);
    return 0;
}

static void release(struct http2 *http2, struct stream *stream, uint32_t reason)
{
    nghttp2_session_consume_connection(http2->session, incoming(http2, stream)->unacknowledged);
    if (http2->toward_client) {
        stream->with_client = false;
        return;
    }
    stream->with_server = false;
    response_cut(stream, reason ? reason : NGHTTP2_INTERNAL_ERROR);
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t reason, void *data)
{
    struct stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream)
        release(data, stream, reason);
    return 0;
}

static void on_closed(struct leg *leg)
{
    struct http2 *http2 = OWNER_OF(leg, struct http2, leg);
    struct stream *stream = NULL;
    EACH_STREAM (stream, leg->exchange)
        if (is_open(http2, stream))
            release(http2, stream, NGHTTP2_INTERNAL_ERROR);
    leg->ended = leg->exchange->retiring = true;
}

static size_t read_peer(struct leg *leg, const char *bytes, size_t size)
{
    struct http2 *http2 = OWNER_OF(leg, struct http2, leg);
    if (!leg->ended && nghttp2_session_mem_recv(http2->session, (const uint8_t *)bytes, size) < 0)
        on_closed(leg);
    return size;
}

/* ---- Writing ---- */

struct pairs {
    nghttp2_nv *items;
    size_t count;
};

static void add_pair(struct arena *arena, struct pairs *pairs, const char *name, const char *value)
{
    *ARENA_PUSH(arena, pairs->items, pairs->count) =
        (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)};
}

/* Leaves out those that speak of an HTTP/1 connection. */
static void add_pairs(struct arena *arena, struct pairs *pairs, const struct fields *fields)
{
    const char *const *left_out = LIST("host", "connection", "keep-alive", "proxy-connection",
                                       "transfer-encoding", "upgrade");
    EACH_FIELD (field, fields) {
        const char *name = field_name(arena, field);
        if (!list_has(left_out, name) &&
            (!text_equal(name, "te") || text_equal(field->value, "trailers")))
            add_pair(arena, pairs, field->name, field->value);
    }
}

static struct pairs pairs_of(struct stream *stream, const struct head *head)
{
    struct arena *arena = &stream->arena;
    struct pairs pairs = {0};
    if (head->method) {
        add_pair(arena, &pairs, ":method", head->method);
        add_pair(arena, &pairs, ":scheme", "https");
        add_pair(arena, &pairs, ":authority", fields_get(&head->headers, "Host"));
        add_pair(arena, &pairs, ":path", head->target);
    } else {
        add_pair(arena, &pairs, ":status", arena_printf(arena, "%03u", head->status));
    }
    add_pairs(arena, &pairs, &head->headers);
    return pairs;
}

static void finish_body(struct http2 *http2, struct stream *stream, uint32_t *flags)
{
    struct pairs pairs = {0};
    add_pairs(&stream->arena, &pairs,
              http2->toward_client ? &stream->response.trailers : &stream->request.trailers);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (pairs.count > 0 &&
        nghttp2_submit_trailer(http2->session, id_of(http2, stream), pairs.items, pairs.count) == 0)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    outgoing(http2, stream)->finished = true;
}

/* Says only how much: write_data then copies it, once. */
static ssize_t supply_body(nghttp2_session *session, int32_t id,
                           uint8_t *unused, // NOLINT(readability-non-const-parameter)
                           size_t room, uint32_t *flags, nghttp2_data_source *source, void *data)
{
    (void)session, (void)id, (void)unused;
    struct stream *stream = source->ptr;
    const struct flow *flow = outgoing(data, stream);
    size_t left = flow->body.size - flow->sent, size = left < room ? left : room;
    *flags |= size > 0 ? NGHTTP2_DATA_FLAG_NO_COPY : 0;
    if (size == left && flow->ended)
        finish_body(data, stream, flags);
    else if (size == 0)
        return NGHTTP2_ERR_DEFERRED;
    return (ssize_t)size;
}

static int write_data(nghttp2_session *session, nghttp2_frame *frame, const uint8_t *head,
                      size_t size, nghttp2_data_source *source, void *data)
{
    (void)session, (void)frame;
    struct http2 *http2 = data;
    struct flow *flow = outgoing(http2, source->ptr);
    buffer_add(&http2->leg.out, head, FRAME_HEAD_SIZE);
    buffer_add(&http2->leg.out, flow->body.bytes + flow->sent, size);
    flow->sent += size;
    if (2 * flow->sent >= flow->body.size) {
        buffer_drop(&flow->body, flow->sent);
        flow->sent = 0;
    }
    return http2->leg.out.size < WINDOW ? 0 : NGHTTP2_ERR_PAUSE;
}

static ssize_t frame_size(nghttp2_session *session, uint8_t type, int32_t id, int32_t window,
                          int32_t stream_window, uint32_t peer_max, void *data)
{
    (void)session, (void)type, (void)id, (void)window, (void)stream_window, (void)data;
    return peer_max < FRAME_MAX ? peer_max : FRAME_MAX;
}

/* Returns whether it did anything. */
static bool begin_message(struct http2 *http2, struct stream *stream)
{
    struct flow *flow = outgoing(http2, stream);
    if (flow->begun || !flow->ready || !stream->with_client || stream->cut ||
        (!http2->toward_client && stream->answered_here))
        return false;
    const struct head *head = http2->toward_client ? &stream->response : &stream->request;
    struct pairs pairs = pairs_of(stream, head);
    const nghttp2_data_provider provider = {{.ptr = stream}, supply_body};
    const nghttp2_data_provider *body = head->has_body ? &provider : NULL;
    flow->begun = true;
    flow->finished = !body;
    if (http2->toward_client) {
        nghttp2_submit_response(http2->session, stream->client_id, pairs.items, pairs.count, body);
        return true;
    }
    if (!http2->leg.ended)
        stream->server_id =
            nghttp2_submit_request(http2->session, NULL, pairs.items, pairs.count, body, stream);
    stream->with_server = stream->server_id > 0;
    if (!stream->with_server)
        response_cut(stream, NGHTTP2_REFUSED_STREAM);
    return true;
}

static void reset(struct http2 *http2, struct stream *stream, uint32_t reason)
{
    nghttp2_submit_rst_stream(http2->session, NGHTTP2_FLAG_NONE, id_of(http2, stream), reason);
    *(http2->toward_client ? &stream->client_reset : &stream->server_reset) = true;
}

static void tend_stream(struct http2 *http2, struct stream *stream)
{
    nghttp2_session *session = http2->session;
    int32_t id = id_of(http2, stream);
    struct flow *in = incoming(http2, stream), *out = outgoing(http2, stream);
    /* What the server will never get must not keep a client from finishing its request. */
    if (http2->toward_client && (stream->answered_here || (in->begun && !stream->with_server))) {
        buffer_drop(&in->body, in->body.size);
        in->sent = 0;
    }
    if (in->unacknowledged > 0 && in->body.size - in->sent < WINDOW) {
        nghttp2_session_consume(session, id, in->unacknowledged);
        in->unacknowledged = 0;
    }
    if (!out->finished && (out->ended || out->body.size > 0))
        nghttp2_session_resume_data(session, id);
    if (http2->toward_client) {
        if (stream->cut && !stream->client_reset && (!out->begun || out->body.size == 0))
            reset(http2, stream, stream->cut_reason ? stream->cut_reason : NGHTTP2_INTERNAL_ERROR);
    } else if (!stream->server_reset && stream->exchange->refreshing != stream &&
               (stream->answered_here || !stream->with_client)) {
        reset(http2, stream, NGHTTP2_CANCEL);
    }
}

static bool write_peer(struct leg *leg)
{
    struct http2 *http2 = OWNER_OF(leg, struct http2, leg);
    nghttp2_session *session = http2->session;
    bool changed = false;
    struct stream *stream = NULL;
    EACH_STREAM (stream, leg->exchange) {
        while (http2->toward_client && stream->with_client &&
               stream->interim_sent < stream->interim_count) {
            struct pairs pairs = pairs_of(stream, &stream->interim[stream->interim_sent++]);
            nghttp2_submit_headers(session, 0, stream->client_id, NULL, pairs.items, pairs.count,
                                   NULL);
        }
        changed |= begin_message(http2, stream);
        if (is_open(http2, stream))
            tend_stream(http2, stream);
    }
    if (leg->ended)
        return changed;
    if (http2->toward_client && leg->exchange->retiring && !http2->said_goodbye)
        http2->said_goodbye =
            nghttp2_submit_goaway(session, 0, nghttp2_session_get_last_proc_stream_id(session),
                                  NGHTTP2_NO_ERROR, NULL, 0) == 0;
    const uint8_t *bytes = NULL;
    ssize_t size = 0;
    size_t before = leg->out.size;
    while (leg->out.size < WINDOW && (size = nghttp2_session_mem_send(session, &bytes)) > 0)
        buffer_add(&leg->out, bytes, (size_t)size);
    if (size < 0 || !(nghttp2_session_want_read(session) || nghttp2_session_want_write(session)))
        on_closed(leg);
    return changed || leg->out.size > before || leg->ended;
}

static void free_leg(struct leg *leg)
{
    struct http2 *http2 = OWNER_OF(leg, struct http2, leg);
    nghttp2_session_del(http2->session);
    buffer_free(&leg->out);
    free(http2);
}

static void announce_limits(const struct http2 *http2)
{
    bool near = http2->toward_client;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_MAX},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, FRAME_MAX},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, near ? CLIENT_STREAM_WINDOW : SERVER_STREAM_WINDOW}};
    nghttp2_submit_settings(http2->session, 0, settings + near,
                            sizeof settings / sizeof *settings - near);
    nghttp2_session_set_local_window_size(http2->session, 0, 0,
                                          near ? CLIENT_WINDOW : SERVER_WINDOW);
}

static struct leg *new_leg(struct exchange *exchange, bool toward_client)
{
    struct http2 *http2 = must_realloc(NULL, sizeof *http2);
    *http2 = (struct http2){.leg = {exchange, .read = read_peer, .write = write_peer,
                                    .closed = on_closed, .free = free_leg},
                            .toward_client = toward_client};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&option) != 0)
        abort(); /* no memory */
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_fields_begin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_data_source_read_length_callback(callbacks, frame_size);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, write_data);
    nghttp2_option_set_no_auto_window_update(option, 1);
    nghttp2_option_set_no_closed_streams(option, 1);
    nghttp2_option_set_max_send_header_block_length(option, 2 * RESPONSE_HEAD_MAX);
    if ((toward_client ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(
            &http2->session, callbacks, http2, option) != 0)
        abort();
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    announce_limits(http2);
    return &http2->leg;
}

struct leg *http2_toward_client(struct exchange *exchange)
{
    return new_leg(exchange, true);
}

struct leg *http2_toward_server(struct exchange *exchange)
{
    return new_leg(exchange, false);
}
