#include "message.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "helpers/text.h"

static bool is_named(const struct field *field, const char *name)
{
    return field->name && strcasecmp(field->name, name) == 0;
}

size_t fields_count(const struct fields *fields, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i++)
        count += is_named(&fields->items[i], name);
    return count;
}

char *fields_get(const struct fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (is_named(&fields->items[i], name))
            return fields->items[i].value;
    return NULL;
}

void fields_remove(struct fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (is_named(&fields->items[i], name))
            fields->items[i].name = NULL;
}

void message_set(struct message *message, const char *name, const char *value)
{
    fields_remove(&message->headers, name);
    *ARENA_PUSH(&message->arena, message->headers.items, message->headers.count) =
        (struct field){name, arena_strdup(&message->arena, value)};
}

void fields_write(const struct fields *fields, struct buffer *out)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].name)
            buffer_printf(out, "%s: %s\r\n", fields->items[i].name, fields->items[i].value);
    buffer_add_text(out, "\r\n");
}

void message_write_body(const struct message *message, const char *bytes, size_t size,
                        struct buffer *out)
{
    if (size == 0)
        return;
    if (message->chunked)
        buffer_printf(out, "%zx\r\n", size);
    buffer_add(out, bytes, size);
    if (message->chunked)
        buffer_add_text(out, "\r\n");
}

void message_write_end(const struct message *message, struct buffer *out)
{
    if (!message->chunked || message->bodiless)
        return;
    buffer_add_text(out, "0\r\n");
    fields_write(&message->trailers, out);
}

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
    struct fields *fields = message->has_head ? &message->trailers : &message->headers;
    *ARENA_PUSH(&message->arena, fields->items, fields->count) =
        (struct field){arena_strdup(&message->arena, message->name.bytes),
                       text_trim(&message->arena, buffer_text(&message->value))};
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
    const char *coding = fields_get(&message->headers, "Transfer-Encoding");
    bool sized = fields_get(&message->headers, "Content-Length");
    message->chunked = parser->flags & F_CHUNKED;
    if (coding && sized)
        return reject(message, "it has both Content-Length and Transfer-Encoding");
    if (message->chunked != (coding != NULL) || sized != !!(parser->flags & F_CONTENT_LENGTH))
        return reject(message, "its length is unclear");
    if (coding && (strcasecmp(coding, "chunked") != 0 || parser->http_minor == 0 ||
                   fields_count(&message->headers, "Transfer-Encoding") > 1))
        return reject(message, "its transfer coding is not just chunked");
    if (coding)
        message_set(message, "Transfer-Encoding", "chunked");
    if (sized)
        message_set(message, "Content-Length",
                    arena_printf(&message->arena, "%" PRIu64, parser->content_length));
    return 0;
}

static int on_head_end(llhttp_t *parser)
{
    struct message *message = parser->data;
    if (parser->http_major != 1 || parser->http_minor > 1)
        return reject(message, "it is not HTTP/1.0 or HTTP/1.1");
    if (has_control(&message->line))
        return reject(message, "its first line has a control character");
    if (store_field(message) < 0 || settle_framing(message) < 0)
        return -1;
    message->has_head = true;
    return message->hooks->head(message->exchange) ? message->bodiless : -1;
}

static int on_body(llhttp_t *parser, const char *at, size_t size)
{
    struct message *message = parser->data;
    return message->hooks->body(message->exchange, at, size) ? 0 : -1;
}

static int on_end(llhttp_t *parser)
{
    struct message *message = parser->data;
    if (store_field(message) < 0)
        return -1;
    for (const char *const *name = LIST("Host", "Content-Length", "Transfer-Encoding"); *name;
         name++)
        fields_remove(&message->trailers, *name);
    message->complete = true;
    return message->hooks->end(message->exchange) ? HPE_PAUSED : -1;
}

void message_start(struct message *message, llhttp_type_t type, const struct message_hooks *hooks,
                   struct exchange *exchange)
{
    static const llhttp_settings_t settings = {.on_url = on_line,
                                               .on_status = on_line,
                                               .on_header_field = on_name,
                                               .on_header_field_complete = on_name_end,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head_end,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    message_free(message);
    message->hooks = hooks;
    message->exchange = exchange;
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
    arena_free(&message->arena);
    buffer_free(&message->line);
    buffer_free(&message->name);
    buffer_free(&message->value);
    *message = (struct message){0};
}
