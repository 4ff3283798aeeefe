/* Reading takes three passes: comments are blanked, jsmn finds the tokens, and a walk builds the
 * tree while it checks what jsmn lets through between and inside them. */
#include "helpers/json.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "helpers/cleanup.h"
#include "helpers/text.h"

struct reader {
    struct arena *arena;
    char *text; /* a copy that ends with a space, which ends a bare number for jsmn */
    size_t size, at;
    const jsmntok_t *token, *tokens_end;
    size_t counted; /* `place` is that of this offset */
    struct json_place place;
    struct json_error *error;
};

static struct json_place place_of(struct reader *in, size_t offset)
{
    const char *at = in->text + in->counted, *end = in->text + MIN(offset, in->size);
    struct json_place place = in->place;
    for (const char *line; at < end && (line = memchr(at, '\n', (size_t)(end - at))); at = line + 1)
        place = (struct json_place){place.line + 1, 1};
    for (; at < end; at++)
        place.column += (*at & 0xc0) != 0x80;
    in->counted = (size_t)(at - in->text);
    return in->place = place;
}

static bool fail(struct reader *in, size_t offset, const char *message)
{
    *in->error = (struct json_error){place_of(in, offset), message};
    return false;
}

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static bool skip_string(struct reader *in, size_t *at)
{
    for (size_t i = *at + 1;;) {
        while (is_plain(in->text[i]))
            i++;
        if (i >= in->size || in->text[i] == '\n')
            break;
        if (in->text[i] == '"') {
            *at = i;
            return true;
        }
        if (in->text[i] == '\\' && i + 1 < in->size)
            i++;
        size_t length = utf8_length(in->text + i, in->size - i);
        if (length == 0)
            return fail(in, i, "not UTF-8; save the file as UTF-8");
        if ((unsigned char)in->text[i] < 0x20 && !strchr("\r\n", in->text[i]))
            return fail(in, i, "control character in a string");
        if ((unsigned char)in->text[i] < 0x20)
            break;
        i += length;
    }
    return fail(in, *at, "string is not closed");
}

static bool blank_comment(struct reader *in, size_t *at)
{
    char *start = in->text + *at;
    char *end = start[1] == '/' ? start + strcspn(start, "\r\n") : strstr(start + 2, "*/");
    if (!end)
        return fail(in, *at, "comment is not closed");
    end += start[1] == '*' ? 2 : 0;
    *at = (size_t)(end - in->text) - 1;
    for (; start < end; start++)
        *start = *start == '\n' ? '\n' : ' ';
    return true;
}

/* Also bounds the depth and the number of tokens. */
static bool blank_comments(struct reader *in, size_t *tokens)
{
    int depth = 0;
    *tokens = 1;
    for (size_t at = 0; at < in->size; at++) {
        char c = in->text[at];
        if (c == ' ' || c == '\n')
            continue;
        if (c == '"' && !skip_string(in, &at))
            return false;
        if (c == '/' && (in->text[at + 1] == '/' || in->text[at + 1] == '*') &&
            !blank_comment(in, &at))
            return false;
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > JSON_DEPTH_MAX)
            return fail(in, at, "nested more than 32 levels deep");
        *tokens += c == '[' || c == '{' || c == ',' || c == ':';
    }
    return true;
}

static char peek(struct reader *in)
{
    const char *at = in->text + in->at;
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    in->at = (size_t)(at - in->text);
    return *at;
}

static uint32_t hex4(const char *digits)
{
    char copy[5] = {0};
    memcpy(copy, digits, 4);
    return (uint32_t)strtoul(copy, NULL, 16);
}

/* Decodes the \u escape whose digits are at *from. jsmn has checked that there are four. */
static char *decode_code(char *to, const char **from)
{
    uint32_t code = hex4(*from);
    *from += 4;
    if (code >> 10 == 0x36 && text_after(*from, "\\u") && hex4(*from + 2) >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (hex4(*from + 2) & 0x3ff));
        *from += 6;
    }
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        *to++ = (char)code;
        return to;
    }
    if (code >= 0xd800 && code <= 0xdfff)
        code = 0xfffd;
    unsigned tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = (char)(0xff80U >> tail | code >> (6 * tail));
    while (tail-- > 0)
        *to++ = (char)(0x80 | (code >> (6 * tail) & 0x3f));
    return to;
}

static void unescape(struct arena *arena, struct json *value)
{
    static const char escapes[] = "b\bf\fn\nr\rt\t//\\\\\"\"";
    char *text = arena_alloc(arena, value->length + 1), *to = text;
    for (const char *from = value->text; *from;) {
        char c = *from++;
        if (c != '\\')
            *to++ = c;
        else if (*from++ == 'u')
            to = decode_code(to, &from);
        else
            *to++ = strchr(escapes, from[-1])[1];
    }
    value->spelling = value->text;
    value->text = text;
    value->length = (size_t)(to - text);
}

static bool skip_digits(const char **text)
{
    size_t count = strspn(*text, "0123456789");
    *text += count;
    return count > 0;
}

static bool is_number(const char *text)
{
    text += *text == '-';
    if (*text == '0')
        text++;
    else if (!skip_digits(&text))
        return false;
    if (*text == '.' && (text++, !skip_digits(&text)))
        return false;
    if (*text == 'e' || *text == 'E') {
        text += 1 + (text[1] == '+' || text[1] == '-');
        return skip_digits(&text) && !*text;
    }
    return !*text;
}

static bool read_scalar(struct reader *in, const jsmntok_t *token, struct json *value)
{
    value->length = (size_t)(token->end - token->start);
    value->text = arena_copy(in->arena, in->text + token->start, value->length);
    if (token->type == JSMN_STRING) {
        value->type = JSON_STRING;
        if (strchr(value->text, '\\'))
            unescape(in->arena, value);
    } else if (text_equal(value->text, "true") || text_equal(value->text, "false")) {
        value->type = JSON_BOOLEAN;
    } else if (is_number(value->text)) {
        value->type = JSON_NUMBER;
    } else if (!text_equal(value->text, "null")) {
        return fail(in, in->at, "not a value; text needs double quotes");
    }
    in->at = (size_t)token->end + (token->type == JSMN_STRING);
    return true;
}

static int by_key(const void *left, const void *right)
{
    const struct json *a = *(struct json *const *)left, *b = *(struct json *const *)right;
    int order = strcmp(a->key, b->key);
    if (order != 0)
        return order;
    if (a->key_place.line != b->key_place.line)
        return a->key_place.line < b->key_place.line ? -1 : 1;
    return a->key_place.column < b->key_place.column ? -1 : 1;
}

static bool check_keys(struct reader *in, const struct json *object, size_t count)
{
    struct json **members = must_realloc(NULL, count * sizeof(struct json *));
    size_t filled = 0;
    JSON_EACH (member, object)
        members[filled++] = member;
    qsort((void *)members, filled, sizeof(struct json *), by_key);
    const struct json *again = NULL;
    for (size_t i = 1; i < filled && !again; i++)
        if (text_equal(members[i - 1]->key, members[i]->key))
            again = members[i];
    free((void *)members);
    if (again)
        *in->error = (struct json_error){
            again->key_place, arena_printf(in->arena, "key \"%s\" is given twice", again->key)};
    return !again;
}

static bool read_value(struct reader *in, struct json *value);

static bool read_key(struct reader *in, struct json *member)
{
    struct json key = {0};
    if (peek(in) != '"')
        return fail(in, in->at, "expected a key in double quotes");
    if (!read_value(in, &key))
        return false;
    if (strlen(key.text) != key.length)
        return fail(in, in->at, "a key cannot hold \\u0000");
    if (peek(in) != ':')
        return fail(in, in->at, "expected ':'");
    in->at++;
    member->key = key.text;
    member->key_place = key.place;
    return true;
}

static bool read_container(struct reader *in, struct json *parent)
{
    bool object = parent->type == JSON_OBJECT;
    char closer = object ? '}' : ']';
    struct json **tail = &parent->first;
    size_t count = 0;
    for (in->at++; peek(in) != closer; count++) {
        struct json *item = *tail = arena_alloc(in->arena, sizeof *item);
        tail = &item->next;
        if ((object && !read_key(in, item)) || !read_value(in, item))
            return false;
        if (peek(in) == ',')
            in->at++;
        else if (peek(in) != closer)
            return fail(in, in->at, object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    in->at++;
    return !object || count < 2 || check_keys(in, parent, count);
}

static bool read_value(struct reader *in, struct json *value)
{
    char first = peek(in);
    const jsmntok_t *token = in->token;
    if (token == in->tokens_end || (size_t)token->start != in->at + (first == '"'))
        return fail(in, in->at, first == '"' ? "invalid escape in a string" : "expected a value");
    in->token++;
    value->place = place_of(in, in->at);
    if (first != '{' && first != '[')
        return read_scalar(in, token, value);
    value->type = first == '{' ? JSON_OBJECT : JSON_ARRAY;
    return read_container(in, value);
}

static bool reader_open(struct reader *in, const char *text, size_t size, size_t *tokens)
{
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
        text += 3;
        size -= 3;
    }
    in->place = (struct json_place){1, 1};
    in->size = size;
    in->text = must_realloc(NULL, size + 2);
    memcpy(mempcpy(in->text, text, size), " ", 2);
    if (size >= INT_MAX)
        return fail(in, 0, "too large");
    if (strlen(in->text) <= size)
        return fail(in, 0, "UTF-16 or binary data; save the file as UTF-8");
    return blank_comments(in, tokens);
}

static struct json *read_document(struct reader *in, size_t token_limit)
{
    auto_free jsmntok_t *tokens = must_realloc(NULL, token_limit * sizeof *tokens);
    jsmn_parser parser;
    jsmn_init(&parser);
    /* Where jsmn gives up its tokens end, and the walk then says more exactly what is wrong. */
    jsmn_parse(&parser, in->text, in->size + 1, tokens, (unsigned)token_limit);
    in->token = tokens;
    in->tokens_end = tokens + parser.toknext;
    struct json *root = arena_alloc(in->arena, sizeof *root);
    if (!read_value(in, root))
        return NULL;
    return peek(in) == '\0' || fail(in, in->at, "text after the end") ? root : NULL;
}

struct json *json_parse(struct arena *arena, const char *text, size_t size,
                        struct json_error *error)
{
    struct reader in = {.arena = arena, .error = error};
    size_t tokens = 0;
    struct json *root = reader_open(&in, text, size, &tokens) ? read_document(&in, tokens) : NULL;
    free(in.text);
    return root;
}

bool json_is_blank(const char *text, size_t size)
{
    struct json_error error;
    struct reader in = {.error = &error};
    size_t tokens = 0;
    bool blank = reader_open(&in, text, size, &tokens) && peek(&in) == '\0';
    free(in.text);
    return blank;
}
