#include "message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "helpers/text.h"

/* Returns what makes llhttp stop. */
static int reject(struct message *message, const char *error)
{
    message->error = error;
    return -1;
}

/* What llhttp lets through here depends on its version and on how it was built. */
static bool is_token(const struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++) {
        unsigned char byte = (unsigned char)text->bytes[i];
        if (byte == 0 || byte > 0x7f || !(isalnum(byte) || strchr("!#$%&'*+-.^_`|~", byte)))
            return false;
    }
    return text->size > 0;
}

static bool has_control(const struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++)
        if (((unsigned char)text->bytes[i] < ' ' && text->bytes[i] != '\t') ||
            text->bytes[i] == 0x7f)
            return true;
    return false;
}

static int store_field(struct message *message)
{
    if (!message->named)
        return 0;
    if (!is_token(&message->name) || has_control(&message->value))
        return reject(message, "a header has a character that is not allowed");
    struct fields *fields = message->has_head ? &message->head->trailers : &message->head->headers;
    *ARENA_PUSH(message->arena, fields->items, fields->count) =
        (struct field){arena_strdup(message->arena, message->name.bytes),
                       text_trim(message->arena, buffer_text(&message->value))};
    buffer_drop(&message->name, message->name.size);
    buffer_drop(&message->value, message->value.size);
    message->named = false;
    return 0;
}

static int add_to_field(struct message *message, struct buffer *part, const char *at, size_t size)
{
    if (message->has_head &&
        __builtin_sub_overflow(message->trailers_left, size, &message->trailers_left))
        return reject(message, "the trailers are too long");
    buffer_add(part, at, size);
    return 0;
}

static int on_line(llhttp_t *parser, const char *at, size_t size)
{
    struct message *message = parser->data;
    buffer_add(&message->line, at, size);
    return 0;
}

static int on_name(llhttp_t *parser, const char *at, size_t size)
{
    struct message *message = parser->data;
    return store_field(message) < 0 ? -1 : add_to_field(message, &message->name, at, size);
}

static int on_name_end(llhttp_t *parser)
{
    struct message *message = parser->data;
    message->named = true;
    return 0;
}

static int on_value(llhttp_t *parser, const char *at, size_t size)
{
    struct message *message = parser->data;
    return add_to_field(message, &message->value, at, size);
}

/* Rewrites the headers that say where the body ends from the parser's own view of it, so that the
 * next reader cannot have another. */
static int settle_framing(struct message *message)
{
    const llhttp_t *parser = &message->parser;
    struct fields *headers = &message->head->headers;
    const char *coding = fields_get(headers, "Transfer-Encoding");
    bool sized = fields_get(headers, "Content-Length"), chunked = parser->flags & F_CHUNKED;
    if (coding && sized)
        return reject(message, "it has both Content-Length and Transfer-Encoding");
    if (chunked != (coding != NULL) || sized != !!(parser->flags & F_CONTENT_LENGTH))
        return reject(message, "its length is unclear");
    if (coding && (strcasecmp(coding, "chunked") != 0 || parser->http_minor == 0 ||
                   fields_count(headers, "Transfer-Encoding") > 1))
        return reject(message, "its transfer coding is not just chunked");
    if (coding)
        fields_set(message->arena, headers, "Transfer-Encoding", "chunked");
    if (sized)
        fields_set(message->arena, headers, "Content-Length",
                   arena_printf(message->arena, "%" PRIu64, parser->content_length));
    message->head->has_body =
        chunked || (sized ? parser->content_length > 0 : parser->type == HTTP_RESPONSE);
    return 0;
}

static int on_head_end(llhttp_t *parser)
{
    struct message *message = parser->data;
    struct head *head = message->head;
    if (parser->http_major != 1 || parser->http_minor > 1)
        return reject(message, "it is not HTTP/1.0 or HTTP/1.1");
    if (has_control(&message->line))
        return reject(message, "its first line has a control character");
    if (store_field(message) < 0 || settle_framing(message) < 0)
        return -1;
    head->version = parser->http_minor ? HTTP_1_1 : HTTP_1_0;
    char *line = arena_strdup(message->arena, buffer_text(&message->line));
    if (parser->type == HTTP_REQUEST)
        head->method = llhttp_method_name(parser->method), head->target = line;
    else
        head->status = parser->status_code, head->reason = line;
    message->has_head = true;
    return message->hooks->head(message) ? message->bodiless : -1;
}

static int on_body(llhttp_t *parser, const char *at, size_t size)
{
    struct message *message = parser->data;
    return message->hooks->body(message, at, size) ? 0 : -1;
}

static int on_end(llhttp_t *parser)
{
    struct message *message = parser->data;
    if (store_field(message) < 0)
        return -1;
    for (const char *const *name = LIST("Host", "Content-Length", "Transfer-Encoding"); *name;
         name++)
        fields_remove(&message->head->trailers, *name);
    message->complete = true;
    return message->hooks->end(message) ? HPE_PAUSED : -1;
}

void message_start(struct message *message, llhttp_type_t type)
{
    static const llhttp_settings_t settings = {.on_url = on_line,
                                               .on_status = on_line,
                                               .on_header_field = on_name,
                                               .on_header_field_complete = on_name_end,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head_end,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    message->head_left = type == HTTP_REQUEST ? REQUEST_HEAD_MAX : RESPONSE_HEAD_MAX;
    message->trailers_left = REQUEST_HEAD_MAX;
    llhttp_init(&message->parser, type, &settings);
    message->parser.data = message;
}

size_t message_read(struct message *message, const char *bytes, size_t size)
{
    if (!message->has_head) {
        size = size < message->head_left ? size : message->head_left;
        message->head_left -= size;
    }
    llhttp_errno_t result = llhttp_execute(&message->parser, bytes, size);
    if (result == HPE_PAUSED)
        return (size_t)(llhttp_get_error_pos(&message->parser) - bytes);
    if (result != HPE_OK && !message->error)
        message->error = llhttp_get_error_reason(&message->parser);
    if (result == HPE_OK && !message->has_head && message->head_left == 0) {
        message->error = "its head is too long";
        message->too_large = true;
    }
    return size;
}

void message_free(struct message *message)
{
    buffer_free(&message->line);
    buffer_free(&message->name);
    buffer_free(&message->value);
    *message = (struct message){0};
}
