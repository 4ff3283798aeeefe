#include "request.h"

#include <string.h>

#include "judge.h"
#include "reading.h"
#include "sigv4.h"
#include "swap.h"
#include "tokens.h"

enum { QUERY_MAX = 256 * 1024, SIGNED_MAX = 80 * 1024 * 1024 };

static bool may_upgrade(struct stream *stream, const char *protocol)
{
    const struct head *request = &stream->request;
    if (!protocol || request->has_body || stream->anonymous || stream->login || stream->exchanges)
        return false;
    if (strcasecmp(protocol, "websocket") == 0)
        return text_equal(request->method, "GET");
    for (size_t i = 0; i < stream->use_count; i++)
        if (stream->uses[i].credential &&
            text_equal(credential_text(stream->uses[i].credential, "upgrade"), protocol))
            return true;
    return false;
}

/* After an upgrade to anything else, such as h2c, requests would pass unseen. */
static void settle_upgrade(struct stream *stream)
{
    struct fields *headers = &stream->request.headers;
    const char *protocol = fields_get(headers, "Upgrade");
    stream->upgrade = may_upgrade(stream, protocol) ? protocol : NULL;
    fields_remove(headers, "Upgrade");
    if (stream->upgrade)
        fields_add(&stream->arena, headers, "Upgrade", protocol);
}

static void send_head(struct stream *stream)
{
    struct head *request = &stream->request;
    request->target =
        arena_printf(&stream->arena, "%s%s", stream->path, strchrnul(request->target, '?'));
    settle_upgrade(stream);
    swap_head(stream);
    stream->up.ready = true;
}

static void send_whole(struct stream *stream, const char *body, size_t size)
{
    head_set_length(&stream->arena, &stream->request, size);
    buffer_add(&stream->up.body, body, size);
    send_head(stream);
}

void request_head(struct stream *stream)
{
    if (!judge_head(stream))
        return;
    if (!stream->gathering) {
        if ((!stream->signing || judge_signature(stream)) && swap_fetch(stream))
            send_head(stream);
    } else if (fields_get(&stream->request.headers, "Expect")) {
        *ARENA_PUSH(&stream->arena, stream->interim, stream->interim_count) =
            (struct head){.status = 100, .reason = arena_strdup(&stream->arena, "Continue")};
    }
}

static void sign_chunks(struct stream *stream)
{
    struct buffer *chunks = &stream->gathered;
    long size = sigv4_sign_chunks(stream->signing, chunks->bytes, chunks->size);
    if (size < 0) {
        stream_refuse(stream, NOTICE_FOREIGN,
                      "a chunk was not signed with the keys that hutch gave");
    } else if (size > 0) {
        buffer_add(&stream->up.body, chunks->bytes, (size_t)size);
        buffer_drop(chunks, (size_t)size);
        stream->exchange->keeper->gathered -= (size_t)size;
    }
}

void request_body(struct stream *stream, const char *bytes, size_t size)
{
    static const size_t limits[] = {[GATHER_NOTHING] = SIGNED_MAX,
                                    [GATHER_GRAPHQL] = QUERY_MAX,
                                    [GATHER_LFS] = QUERY_MAX,
                                    [GATHER_TOKEN] = TOKEN_MESSAGE_MAX,
                                    [GATHER_SIGNED] = SIGNED_MAX};
    if (stream->answered_here)
        return;
    if (!stream->gathering && !(stream->signing && stream->signing->chunked))
        buffer_add(&stream->up.body, bytes, size);
    else if (!stream_gather(stream, bytes, size, limits[stream->gathering]))
        stream_refuse(stream,
                      limits[stream->gathering] == QUERY_MAX ? NOTICE_RULE : NOTICE_MALFORMED,
                      "hutch must see this body whole, and takes at most %zu KiB",
                      limits[stream->gathering] / 1024);
    else if (!stream->gathering)
        sign_chunks(stream);
}

static void send_reading(struct stream *stream)
{
    auto_buffer struct buffer body = {0};
    bool graphql = stream->gathering == GATHER_GRAPHQL;
    if (!(graphql ? reading_graphql_query : reading_lfs_download)(&stream->gathered, &body)) {
        stream_refuse_by_rule(stream, NOTICE_RULE,
                              graphql ? "this is not a plain GraphQL query"
                                      : "this is not an LFS download");
    } else if ((!stream->signing || judge_signature(stream)) && swap_fetch(stream)) {
        fields_set(&stream->arena, &stream->request.headers, "Content-Type",
                   graphql ? "application/json" : "application/vnd.git-lfs+json");
        send_whole(stream, body.bytes, body.size);
    }
}

static void send_signed(struct stream *stream)
{
    if (!judge_signature(stream) || !swap_fetch(stream))
        return;
    fields_remove(&stream->request.headers, "Expect");
    stream_take_body(stream, &stream->up);
    send_head(stream);
}

void request_end(struct stream *stream)
{
    if (stream->answered_here)
        return;
    if (stream->exchange->site->sealed)
        stream->request.trailers.count = 0; /* some servers take them for headers */
    if (stream->gathering == GATHER_TOKEN) {
        const char *body = tokens_request(stream);
        if (body)
            send_whole(stream, body, strlen(body));
    } else if (stream->gathering == GATHER_SIGNED) {
        send_signed(stream);
    } else if (stream->gathering) {
        send_reading(stream);
    } else if (stream->gathered.size > 0) {
        stream_refuse(stream, NOTICE_MALFORMED, "the last signed chunk is not whole");
    }
    stream->up.ended = !stream->answered_here;
}
