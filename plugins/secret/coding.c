#include "coding.h"

#include <string.h>

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "helpers/base64.h"

#define WRAPPED "hutch-sealed-"

enum { NONCE_SIZE = 12, TAG_SIZE = 16 };

char *base64_decode(struct arena *arena, const char *text, size_t *size)
{
    size_t length = strlen(text);
    char *bytes = arena_alloc(arena, length + 1);
    int count = EVP_DecodeBlock((unsigned char *)bytes, (const unsigned char *)text, (int)length);
    count -= text_ends(text, "=") + text_ends(text, "==");
    if (count <= 0 || (size_t)(count + 2) / 3 * 4 != length)
        return NULL;
    *size = (size_t)count;
    bytes[count] = '\0';
    return bytes;
}

char *basic_decode(struct arena *arena, const char *value)
{
    if (strncasecmp(value, "Basic ", 6) != 0)
        return NULL;
    size_t size = 0;
    char *text = base64_decode(arena, value + 6 + strspn(value + 6, " "), &size);
    return text && strlen(text) == size ? text : NULL;
}

/* AES-GCM in place, on a nonce, a tag and `size` bytes. */
static bool transform(const unsigned char *key, const char *owner, unsigned char *box, size_t size,
                      bool encrypt)
{
    unsigned char *tag = box + NONCE_SIZE, *text = tag + TAG_SIZE;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int count = 0;
    bool done = cipher && EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, box, encrypt) &&
                EVP_CipherUpdate(cipher, NULL, &count, (const unsigned char *)owner,
                                 (int)strlen(owner) + 1) &&
                EVP_CipherUpdate(cipher, text, &count, text, (int)size) &&
                (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, tag)) &&
                EVP_CipherFinal_ex(cipher, text + size, &count) &&
                (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag));
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

const char *token_wrap(struct arena *arena, const unsigned char key[static WRAP_KEY_SIZE],
                       const char *owner, const char *token)
{
    size_t size = strlen(token);
    unsigned char *box = arena_alloc(arena, NONCE_SIZE + TAG_SIZE + size + 1);
    memcpy(box + NONCE_SIZE + TAG_SIZE, token, size + 1);
    if (RAND_bytes(box, NONCE_SIZE) != 1 || !transform(key, owner, box, size, true))
        return NULL;
    return arena_printf(arena, WRAPPED "%s",
                        base64_encode(arena, box, NONCE_SIZE + TAG_SIZE + size));
}

const char *token_unwrap(struct arena *arena, const unsigned char key[static WRAP_KEY_SIZE],
                         const char *owner, const char *wrapped)
{
    const char *encoded = text_after(wrapped, WRAPPED);
    size_t size = 0;
    char *box = encoded ? base64_decode(arena, encoded, &size) : NULL;
    if (!box || size <= NONCE_SIZE + TAG_SIZE ||
        !transform(key, owner, (unsigned char *)box, size - NONCE_SIZE - TAG_SIZE, false))
        return NULL;
    return box + NONCE_SIZE + TAG_SIZE;
}
