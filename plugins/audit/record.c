#include "record.h"

#include <inttypes.h>
#include <string.h>

#include "helpers/cursor.h"

#define SIGNATURE_KEY ",\"sig\":\""
#define PREVIOUS_KEY ",\"prev\":\""

enum {
    VERSION = 1,
    SIGNATURE_PART = sizeof SIGNATURE_KEY - 1 + 2 * crypto_sign_BYTES + 2,
    PREVIOUS_PART = sizeof PREVIOUS_KEY - 1 + 2 * HASH_SIZE + 1,
    DIGITS_MAX = 18,
};

void hex_write(struct buffer *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_printf(out, "%02x", bytes[i]);
}

bool hex_read(const char *digits, uint8_t *bytes, size_t size)
{
    /* A signature is not signed, so it must have one spelling only. */
    for (size_t i = 0; i < 2 * size; i++)
        if (!digits[i] || !strchr("0123456789abcdef", digits[i]))
            return false;
    return sodium_hex2bin(bytes, size, digits, 2 * size, NULL, NULL, NULL) == 0;
}

static bool take_text(struct cursor *in, const char *text)
{
    size_t size = strlen(text);
    return in->left >= size && memcmp(in->at, text, size) == 0 && cursor_slice(in, size, NULL);
}

static bool take_number(struct cursor *in, const char *key, uint64_t *number)
{
    if (!take_text(in, key))
        return false;
    size_t digits = 0;
    for (*number = 0; in->left > 0 && *in->at >= '0' && *in->at <= '9'; digits++) {
        if (digits == DIGITS_MAX)
            return false;
        *number = *number * 10 + (*in->at - '0');
        cursor_slice(in, 1, NULL);
    }
    return digits > 0;
}

static bool take_hex(struct cursor *in, const char *key, uint8_t *bytes, size_t size)
{
    struct cursor digits;
    return take_text(in, key) && cursor_slice(in, 2 * size, &digits) &&
           hex_read((const char *)digits.at, bytes, size) && take_text(in, "\"");
}

/* Signs what `out` holds from `start` on, and closes the object. */
static void seal(struct buffer *out, size_t start, const struct keys *keys)
{
    uint8_t signature[crypto_sign_BYTES];
    crypto_sign_detached(signature, NULL, (const uint8_t *)out->bytes + start, out->size - start,
                         keys->secret);
    buffer_add_text(out, SIGNATURE_KEY);
    hex_write(out, signature, sizeof signature);
    buffer_add_text(out, "\"}");
}

/* Leaves in `in` the signed bytes that follow the version. */
static enum signed_line unseal(struct cursor *in, const uint8_t *public_key)
{
    struct cursor rest = *in, body;
    uint8_t signature[crypto_sign_BYTES];
    uint64_t version = 0;
    if (rest.left < SIGNATURE_PART || !cursor_slice(&rest, rest.left - SIGNATURE_PART, &body))
        return LINE_MALFORMED;
    *in = body;
    if (!take_number(in, "{\"version\":", &version) || version < VERSION)
        return LINE_MALFORMED;
    if (version > VERSION)
        return LINE_NEWER;
    if (!take_hex(&rest, SIGNATURE_KEY, signature, sizeof signature) || !take_text(&rest, "}"))
        return LINE_MALFORMED;
    return crypto_sign_verify_detached(signature, body.at, body.left, public_key) == 0
               ? LINE_GOOD
               : LINE_FORGED;
}

void record_write(struct buffer *out, const struct keys *keys, struct link *last,
                  const char *members)
{
    size_t start = out->size;
    buffer_printf(out, "{\"version\":%d,\"seq\":%" PRIu64 ",%s" PREVIOUS_KEY, VERSION, ++last->seq,
                  members);
    hex_write(out, last->hash, HASH_SIZE);
    buffer_add_text(out, "\"");
    seal(out, start, keys);
    crypto_hash_sha256(last->hash, (const uint8_t *)out->bytes + start, out->size - start);
    buffer_add_text(out, "\n");
}

enum signed_line record_read(const char *line, size_t size, const uint8_t *public_key,
                             struct record *record)
{
    struct cursor in = {(const uint8_t *)line, size};
    enum signed_line result = unseal(&in, public_key);
    if (result != LINE_GOOD)
        return result;
    if (!take_number(&in, ",\"seq\":", &record->link.seq) || in.left < PREVIOUS_PART ||
        !cursor_slice(&in, in.left - PREVIOUS_PART, NULL) ||
        !take_hex(&in, PREVIOUS_KEY, record->previous, HASH_SIZE))
        return LINE_MALFORMED;
    crypto_hash_sha256(record->link.hash, (const uint8_t *)line, size);
    return LINE_GOOD;
}

bool record_follows(const struct record *record, const struct link *last)
{
    return record->link.seq == last->seq + 1 &&
           memcmp(record->previous, last->hash, HASH_SIZE) == 0;
}

void head_write(struct buffer *out, const struct keys *keys, const struct head *head)
{
    size_t start = out->size;
    buffer_printf(out,
                  "{\"version\":%d,\"first\":%" PRIu64 ",\"file\":%" PRIu64 ",\"size\":%" PRIu64
                  ",\"last\":%" PRIu64 ",\"hash\":\"",
                  VERSION, head->first, head->file, head->size, head->last.seq);
    hex_write(out, head->last.hash, HASH_SIZE);
    buffer_add_text(out, "\"");
    seal(out, start, keys);
    buffer_printf(out, "%*s\n", (int)(HEAD_SIZE - 1 - (out->size - start)), "");
}

enum signed_line head_read(const char *text, size_t size, const uint8_t *public_key,
                           struct head *head)
{
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\n'))
        size--;
    struct cursor in = {(const uint8_t *)text, size};
    enum signed_line result = unseal(&in, public_key);
    if (result != LINE_GOOD)
        return result;
    bool complete = take_number(&in, ",\"first\":", &head->first) &&
                    take_number(&in, ",\"file\":", &head->file) &&
                    take_number(&in, ",\"size\":", &head->size) &&
                    take_number(&in, ",\"last\":", &head->last.seq) &&
                    take_hex(&in, ",\"hash\":\"", head->last.hash, HASH_SIZE) && in.left == 0;
    return complete && head->first > 0 ? LINE_GOOD : LINE_MALFORMED;
}
