#include "java.h"

#include <glob.h>

#include <openssl/pem.h>
#include <openssl/sha.h>

#include "helpers/cursor.h"

/* The format JKS, which every Java reads: this, a count, the entries, and a digest. */
#define MAGIC "\xfe\xed\xfe\xed\0\0\0\2"

enum { MAGIC_SIZE = 8, HEAD_SIZE = 12, TRUSTED_ENTRY = 2, STORE_MAX = 16 * 1024 * 1024 };

static void add_store(hutch *h, struct strings *stores, const char *named)
{
    const char *path = path_exists(named) ? path_real(hutch_arena(h), named) : NULL;
    if (!path || list_has(strings_list(stores), path) || hutch_access(h, path) == HUTCH_HIDDEN ||
        hutch_steered(h, path))
        return;
    strings_add(hutch_arena(h), stores, path);
    hutch_text_file(h, path, "", 0);
}

static void add_home(hutch *h, struct strings *stores, const char *home)
{
    for (const char *const *place = LIST("lib", "jre/lib"); home && *place; place++)
        add_store(h, stores, hutch_format(h, "%s/%s/security/cacerts", home, *place));
}

struct strings java_plan(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    struct strings stores = {0};
    glob_t found = {0};
    glob("/usr/lib/jvm/*", GLOB_NOSORT, NULL, &found);
    glob(hutch_path(h, "~/.gradle/jdks/*"), GLOB_NOSORT | GLOB_APPEND, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (readlink(found.gl_pathv[i], &(char){0}, 1) < 0) /* most are other names for one */
            add_home(h, &stores, found.gl_pathv[i]);
    globfree(&found);
    add_home(h, &stores, hutch_getenv("JAVA_HOME"));
    const char *java = hutch_which(h, "java");
    if (java)
        add_home(h, &stores, path_parent(arena, path_parent(arena, path_real(arena, java))));
    return stores;
}

static void add_number(struct buffer *out, uint64_t number, size_t width)
{
    while (width-- > 0)
        buffer_add(out, &(unsigned char){(unsigned char)(number >> 8 * width)}, 1);
}

static void add_block(struct buffer *out, const void *bytes, size_t size, size_t width)
{
    add_number(out, size, width);
    buffer_add(out, bytes, size);
}

/* Returns how many it added. */
static uint32_t add_entries(struct buffer *out, const char *certificates)
{
    auto_arena struct arena scratch = {0};
    BIO *pem = BIO_new_mem_buf(certificates, -1);
    uint32_t count = 0;
    unsigned char *der = NULL;
    for (long size = 0;
         pem && PEM_bytes_read_bio(&der, &size, NULL, PEM_STRING_X509, pem, NULL, NULL);) {
        const char *alias = arena_printf(&scratch, "hutch-%u", ++count);
        add_number(out, TRUSTED_ENTRY, 4);
        add_block(out, alias, strlen(alias), 2);
        add_number(out, 0, 8); /* when it was added */
        add_block(out, "X.509", strlen("X.509"), 2);
        add_block(out, der, (size_t)size, 4);
        OPENSSL_free(der);
    }
    BIO_free(pem);
    return count;
}

/* A store in that format keeps its entries, which may be the user's own. Another becomes the
 * bundle. The digest starts with the usual password, in UTF-16, and the format's fixed words. */
static void give_store(hutch *h, const char *path, const char *authority, const char *bundle)
{
    static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer added = {0}, store = {0};
    char *old = NULL;
    size_t size = 0;
    uint32_t count = 0;
    bool kept = file_read(&scratch, path, 0, STORE_MAX, &old, &size) == 0 &&
                size >= HEAD_SIZE + SHA_DIGEST_LENGTH && memcmp(old, MAGIC, MAGIC_SIZE) == 0 &&
                cursor_number(&(struct cursor){(uint8_t *)old + MAGIC_SIZE, 4}, 4, &count);
    count += add_entries(&added, kept ? authority : bundle);
    buffer_add(&store, salt, sizeof salt - 1);
    buffer_add(&store, MAGIC, MAGIC_SIZE);
    add_number(&store, count, 4);
    if (kept)
        buffer_add(&store, old + HEAD_SIZE, size - HEAD_SIZE - SHA_DIGEST_LENGTH);
    buffer_add(&store, added.bytes, added.size);
    unsigned char digest[SHA_DIGEST_LENGTH] = {0};
    SHA1((const unsigned char *)store.bytes, store.size, digest);
    buffer_add(&store, digest, sizeof digest);
    hutch_file(h, path, store.bytes + sizeof salt - 1, store.size - (sizeof salt - 1), 0);
}

void java_prepare(hutch *h, const struct strings *stores, const char *authority, const char *bundle)
{
    for (size_t i = 0; i < stores->count; i++)
        give_store(h, stores->items[i], authority, bundle);
}
