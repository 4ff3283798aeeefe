#include "sigv4.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "form.h"
#include "helpers/buffer.h"
#include "target.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define STREAMING "STREAMING-" ALGORITHM "-PAYLOAD"

enum {
    HEX_LENGTH = SIGV4_HEX_SIZE - 1,
    SCOPE_PARTS = 4,
    CHUNK_LINE_MAX = 128,
    TRAILERS_MAX = 4096
};

static void write_hex(const unsigned char *digest, char hex[static SIGV4_HEX_SIZE])
{
    for (size_t i = 0; i < SIGV4_DIGEST_SIZE; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
}

char *sigv4_hash(struct arena *arena, const char *bytes, size_t size)
{
    unsigned char digest[SIGV4_DIGEST_SIZE] = {0};
    char *hex = arena_alloc(arena, SIGV4_HEX_SIZE);
    SHA256((const unsigned char *)bytes, size, digest);
    write_hex(digest, hex);
    return hex;
}

static void mac(const void *key, size_t size, const char *text, unsigned char *digest)
{
    HMAC(EVP_sha256(), key, (int)size, (const unsigned char *)text, strlen(text), digest, NULL);
}

static void derive_key(struct arena *arena, struct signer *signer, const char *secret,
                       const char *scope)
{
    const char *first = arena_printf(arena, "AWS4%s", secret);
    struct strings parts = text_split(arena, scope, "/");
    mac(first, strlen(first), parts.items[0], signer->key);
    for (size_t i = 1; i < parts.count; i++)
        mac(signer->key, sizeof signer->key, parts.items[i], signer->key);
}

/* `kind` follows the algorithm's name, and `rest` the time and the scope. */
static void sign(const struct signing *signing, struct signer *signer, const char *kind,
                 const char *rest)
{
    auto_buffer struct buffer text = {0};
    buffer_printf(&text, ALGORITHM "%s\n%s\n%s\n%s", kind, signing->time, signing->scope, rest);
    unsigned char digest[SIGV4_DIGEST_SIZE] = {0};
    mac(signer->key, sizeof signer->key, text.bytes, digest);
    write_hex(digest, signer->signature);
}

static const char *read_payload(const struct head *request, struct signing *signing)
{
    signing->payload = fields_get(&request->headers, "X-Amz-Content-Sha256");
    signing->trailer = text_equal(signing->payload, STREAMING "-TRAILER");
    signing->chunked = signing->trailer || text_equal(signing->payload, STREAMING);
    if (text_after(signing->payload, "STREAMING-AWS4") && !signing->chunked)
        return "a signed event stream cannot be signed again";
    return NULL;
}

const char *sigv4_parse(struct arena *arena, const struct head *request, struct signing *signing)
{
    const char *value = text_after(fields_get(&request->headers, "Authorization"), ALGORITHM " ");
    if (!value)
        return "only " ALGORITHM " can be signed again, not SigV4a";
    struct strings parts = text_split(arena, value, ", ");
    const char *credential = parts.count == 3 ? text_after(parts.items[0], "Credential=") : NULL;
    const char *signature = credential ? text_after(parts.items[2], "Signature=") : NULL;
    struct strings scope = text_split(arena, credential, "/");
    if (!signature || strlen(signature) != HEX_LENGTH || scope.count != 1 + SCOPE_PARTS)
        return "the Authorization header is not a valid signature";
    *signing = (struct signing){
        .key_id = scope.items[0],
        .scope = text_join(arena, scope.items + 1, "/"),
        .service = scope.items[3],
        .time = fields_get(&request->headers, "X-Amz-Date"),
        .headers = text_split(arena, text_after(parts.items[1], "SignedHeaders="), ";")};
    memcpy(signing->given.signature, signature, SIGV4_HEX_SIZE);
    /* Without the host, whoever got the new signature could use it elsewhere. */
    if (!signing->time || !list_has(strings_list(&signing->headers), "host"))
        return "the request needs X-Amz-Date, and its Host must be signed";
    return read_payload(request, signing);
}

static int compare_fields(const void *a, const void *b)
{
    const struct field *first = a, *second = b;
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->value, second->value);
}

static void add_query(struct arena *arena, struct buffer *out, const char *target)
{
    struct fields query = form_parse(arena, form_of_target(target), "&");
    EACH_FIELD (field, &query)
        *field = (struct field){target_encode(arena, field->name, ""),
                                target_encode(arena, field->value, "")};
    if (query.count > 0)
        qsort(query.items, query.count, sizeof *query.items, compare_fields);
    EACH_FIELD (field, &query)
        buffer_printf(out, "%s%s=%s", field == query.items ? "" : "&", field->name, field->value);
    buffer_add_text(out, "\n");
}

static void add_header(struct arena *arena, struct buffer *out, const struct fields *headers,
                       const char *name)
{
    const char *separator = "";
    buffer_printf(out, "%s:", name);
    EACH_FIELD (field, headers) {
        if (strcasecmp(field->name, name) != 0)
            continue;
        struct strings words = text_split(arena, field->value, " \t");
        buffer_printf(out, "%s%s", separator, text_join(arena, strings_list(&words), " "));
        separator = ",";
    }
    buffer_add_text(out, "\n");
}

static void sign_request(const struct head *request, const struct signing *signing,
                         struct signer *signer)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer text = {0};
    const char *path = arena_copy(&arena, request->target, strcspn(request->target, "?"));
    buffer_printf(&text, "%s\n%s\n", request->method,
                  signing->encoded_twice ? target_encode(&arena, path, "/") : path);
    add_query(&arena, &text, request->target);
    for (size_t i = 0; i < signing->headers.count; i++)
        add_header(&arena, &text, &request->headers, signing->headers.items[i]);
    buffer_printf(&text, "\n%s\n%s", text_join(&arena, signing->headers.items, ";"),
                  signing->payload);
    sign(signing, signer, "", sigv4_hash(&arena, text.bytes, text.size));
}

/* A name that is signed twice would make the text as long as the head's size squared. */
static bool is_sorted(const struct strings *names)
{
    for (size_t i = 1; i < names->count; i++)
        if (strcasecmp(names->items[i - 1], names->items[i]) >= 0)
            return false;
    return true;
}

/* The client's own signature tells how the service spells a path. */
bool sigv4_verify(struct arena *arena, const struct head *request, struct signing *signing,
                  const char *secret)
{
    derive_key(arena, &signing->given, secret, signing->scope);
    for (int twice = 0; twice <= 1 && is_sorted(&signing->headers); twice++) {
        struct signer made = signing->given;
        signing->encoded_twice = twice;
        sign_request(request, signing, &made);
        if (text_equal(made.signature, signing->given.signature))
            return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void sigv4_sign(struct arena *arena, struct head *request, struct signing *signing,
                const char *key_id, const char *secret, const char *session)
{
    struct strings names = {0};
    for (size_t i = 0; i < signing->headers.count; i++)
        if (fields_get(&request->headers, signing->headers.items[i]))
            strings_add(arena, &names, signing->headers.items[i]);
    if (session) {
        fields_set(arena, &request->headers, "X-Amz-Security-Token", session);
        strings_add(arena, &names, "x-amz-security-token");
    }
    if (names.count > 0)
        qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    signing->headers = names;
    derive_key(arena, &signing->real, secret, signing->scope);
    sign_request(request, signing, &signing->real);
    fields_set(arena, &request->headers, "Authorization",
               arena_printf(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                            key_id, signing->scope, text_join(arena, names.items, ";"),
                            signing->real.signature));
}

/* Each signature covers the one before it. */
static bool replace_signature(struct signing *signing, char *place, const char *kind,
                              const char *hashes)
{
    auto_arena struct arena scratch = {0};
    struct signer *signers[] = {&signing->given, &signing->real};
    for (size_t i = 0; i < 2; i++)
        sign(signing, signers[i], kind,
             arena_printf(&scratch, "%s\n%s", signers[i]->signature, hashes));
    if (memcmp(place, signing->given.signature, HEX_LENGTH) != 0)
        return false;
    memcpy(place, signing->real.signature, HEX_LENGTH);
    return true;
}

/* These two return a size, 0 if more must come, or -1. */
static long sign_chunk(struct signing *signing, char *bytes, size_t size)
{
    char *line_end = memmem(bytes, size < CHUNK_LINE_MAX ? size : CHUNK_LINE_MAX, "\r\n", 2);
    if (!line_end)
        return size < CHUNK_LINE_MAX ? 0 : -1;
    size_t digits = strspn(bytes, "0123456789abcdefABCDEF");
    const char *signature = text_after(bytes + digits, ";chunk-signature=");
    if (digits == 0 || digits > 8 || !signature || line_end - signature != HEX_LENGTH)
        return -1;
    size_t length = strtoul(bytes, NULL, 16);
    size_t whole = (size_t)(line_end + 2 - bytes) + length + (length || !signing->trailer ? 2 : 0);
    if (size < whole)
        return 0;
    auto_arena struct arena scratch = {0};
    const char *hashes = arena_printf(&scratch, "%s\n%s", sigv4_hash(&scratch, "", 0),
                                      sigv4_hash(&scratch, line_end + 2, length));
    signing->chunks_ended = length == 0;
    return replace_signature(signing, line_end - HEX_LENGTH, "-PAYLOAD", hashes) ? (long)whole : -1;
}

static long sign_trailers(struct signing *signing, char *bytes, size_t size)
{
    static const char name[] = "x-amz-trailer-signature:";
    char *line = strstr(bytes, name), *end = line ? strstr(line, "\r\n\r\n") : NULL;
    if (!end)
        return size < TRAILERS_MAX ? 0 : -1;
    auto_arena struct arena scratch = {0};
    struct strings lines =
        text_split(&scratch, arena_copy(&scratch, bytes, (size_t)(line - bytes)), "\r\n");
    const char *text =
        arena_printf(&scratch, "%s\n", text_join(&scratch, strings_list(&lines), "\n"));
    signing->trailer = false;
    if (end - line != (long)strlen(name) + HEX_LENGTH ||
        !replace_signature(signing, end - HEX_LENGTH, "-TRAILER",
                           sigv4_hash(&scratch, text, strlen(text))))
        return -1;
    return end + 4 - bytes;
}

long sigv4_sign_chunks(struct signing *signing, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        long part = !signing->chunks_ended ? sign_chunk(signing, bytes + done, size - done)
                    : signing->trailer     ? sign_trailers(signing, bytes + done, size - done)
                                           : -1;
        if (part <= 0)
            return part < 0 ? -1 : (long)done;
        done += (size_t)part;
    }
    return (long)done;
}
