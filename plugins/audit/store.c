#include "store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "chain.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

#define SECRET_LABEL "hutch-audit-secret-1 "
#define PUBLIC_LABEL "hutch-audit-public-1 "

enum { KEY_SIZE = 32, NAME_DIGITS = 12, LOCK_TRIES = 30000, LOCK_PAUSE_MICROSECONDS = 2000 };

int store_fail(struct store *store, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&store->arena, format, arguments);
    va_end(arguments);
    store->error = code ? arena_printf(&store->arena, "%s: %s", text, strerror(code)) : text;
    return -1;
}

void store_close(struct store *store)
{
    close_fd(&store->lock);
    sodium_memzero(&store->keys, sizeof store->keys);
    arena_free(&store->arena);
}

static const char *named(struct store *store, const char *name)
{
    return path_join(&store->arena, store->folder, name);
}

const char *store_file(struct store *store, uint64_t number)
{
    return arena_printf(&store->arena, "%s/%0*" PRIu64 ".jsonl", store->folder, NAME_DIGITS,
                        number);
}

/* A holder that is stopped must not hang every other run for good. */
int store_lock(struct store *store, int how)
{
    store->lock = open(store->folder, O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0)
        return store_fail(store, errno, "open %s", store->folder);
    for (int tries = 0; flock(store->lock, how | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK)
            return store_fail(store, errno, "lock %s", store->folder);
        if (tries == LOCK_TRIES)
            return store_fail(store, 0, "another process has held %s for a minute", store->folder);
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return 0;
}

int store_list(struct store *store, uint64_t **numbers, size_t *count)
{
    struct strings names = {0};
    int result = folder_list(&store->arena, store->folder, &names);
    if (result < 0)
        return store_fail(store, -result, "list %s", store->folder);
    *numbers = NULL;
    *count = 0;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789") == NAME_DIGITS && text_equal(name + NAME_DIGITS, ".jsonl"))
            *ARENA_PUSH(&store->arena, *numbers, *count) = strtoull(name, NULL, 10);
    }
    return 0;
}

/* Not by file_read, which leaves copies in freed memory. */
static int read_key(struct store *store, const char *name, const char *label, uint8_t *key)
{
    char text[128] = {0};
    const char *path = named(store, name);
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return store_fail(store, errno, "read %s", path);
    bool good = text_after(text, label) && hex_read(text + strlen(label), key, KEY_SIZE);
    sodium_memzero(text, sizeof text);
    return good ? 0 : store_fail(store, 0, "%s is damaged, or from a newer hutch", path);
}

static int write_key(struct store *store, const char *name, const char *label, const uint8_t *key)
{
    char text[128];
    char *digits = stpcpy(text, label);
    sodium_bin2hex(digits, 2 * KEY_SIZE + 1, key, KEY_SIZE);
    digits[2 * KEY_SIZE] = '\n';
    int result = file_replace(named(store, name), text, strlen(label) + 2 * KEY_SIZE + 1, 0600);
    sodium_memzero(text, sizeof text);
    return result < 0 ? store_fail(store, -result, "write %s", named(store, name)) : 0;
}

/* The secret key comes last, so a log that was only half begun is begun again. */
static int begin_log(struct store *store)
{
    uint64_t *numbers = NULL;
    size_t count = 0;
    if (store_list(store, &numbers, &count) < 0)
        return -1;
    if (count > 0)
        return store_fail(store, 0, "%s is missing", named(store, "secret-key"));
    crypto_sign_keypair(store->keys.public, store->keys.secret);
    store->head = (struct head){.first = 1, .file = 1};
    uint8_t seed[crypto_sign_SEEDBYTES];
    crypto_sign_ed25519_sk_to_seed(seed, store->keys.secret);
    bool written = store_save_head(store) == 0 &&
                   write_key(store, "public-key", PUBLIC_LABEL, store->keys.public) == 0 &&
                   write_key(store, "secret-key", SECRET_LABEL, seed) == 0;
    sodium_memzero(seed, sizeof seed);
    return written ? 0 : -1;
}

int store_load_secret(struct store *store)
{
    if (access(named(store, "secret-key"), F_OK) < 0 && errno == ENOENT)
        return begin_log(store);
    uint8_t seed[crypto_sign_SEEDBYTES];
    if (read_key(store, "secret-key", SECRET_LABEL, seed) < 0)
        return -1;
    crypto_sign_seed_keypair(store->keys.public, store->keys.secret, seed);
    sodium_memzero(seed, sizeof seed);
    return 0;
}

int store_load_public(struct store *store)
{
    return read_key(store, "public-key", PUBLIC_LABEL, store->keys.public);
}

int store_load_head(struct store *store)
{
    const char *path = named(store, "head");
    char *text = NULL;
    size_t size = 0;
    int result = file_read(&store->arena, path, 0, 16 * HEAD_SIZE, &text, &size);
    if (result < 0)
        return store_fail(store, -result, "read %s", path);
    const char *problem = line_problem(head_read(text, size, store->keys.public, &store->head));
    return problem ? store_fail(store, 0, "%s: %s", path, problem) : 0;
}

/* One sector, written in place: no kill can split it, and a full disk has room for it. */
int store_save_head(struct store *store)
{
    auto_buffer struct buffer out = {0};
    head_write(&out, &store->keys, &store->head);
    const char *path = named(store, "head");
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    int result = fd < 0 ? -errno : file_write_all(fd, out.bytes, out.size);
    /* A head that lags is caught up with, unless its file was never made or was rotated away. */
    if (result == 0 && store->head.size == 0 && fdatasync(fd) < 0)
        result = -errno;
    return result < 0 ? store_fail(store, -result, "write %s", path) : 0;
}
