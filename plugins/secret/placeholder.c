#include "placeholder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>

#include <openssl/evp.h>

enum { SEED_BYTES = 24, SEED_FILE_MAX = 4096, RANDOM_MIN = 4 };

/* Clients tell kinds of key apart by these. Where one begins another, the longer is first. */
static const char *const prefixes[] = {"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-admin01-",
                                       "sk-ant-",       "sk-proj-",      "sk-svcacct-",
                                       "sk-or-v1-",     "sk-",           "sk_live_",
                                       "sk_test_",      "rk_live_",      "rk_test_",
                                       "github_pat_",   "ghp_",          "gho_",
                                       "ghu_",          "ghs_",          "ghr_",
                                       "glpat-",        "AIza",          "xai-",
                                       "gsk_",          "hf_",           "npm_",
                                       "pypi-",         "xoxb-",         "xoxp-"};

static size_t prefix_length(const char *value)
{
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        const char *rest = text_after(value, prefixes[i]);
        if (rest && strlen(rest) >= RANDOM_MIN)
            return (size_t)(rest - value);
    }
    return 0;
}

const char *placeholder_make(struct arena *arena, const char *seed, const char *name,
                             const char *value)
{
    static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    size_t length = strlen(value), kept = prefix_length(value);
    const char *input = arena_printf(arena, "%s %s", seed, name);
    unsigned char *noise = arena_alloc(arena, length);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool hashed = hash && EVP_DigestInit(hash, EVP_shake256()) &&
                  EVP_DigestUpdate(hash, input, strlen(input)) &&
                  EVP_DigestFinalXOF(hash, noise, length);
    EVP_MD_CTX_free(hash);
    char *placeholder = arena_strdup(arena, value);
    for (size_t i = kept; i < length; i++)
        placeholder[i] = alphabet[noise[i] % (sizeof alphabet - 1)];
    return hashed ? placeholder : NULL;
}

/* Stores `fresh` unless a seed is there. The lock makes simultaneous first runs agree. */
static int read_or_store(struct arena *arena, const char *path, const char *fresh, char **text)
{
    const char *folder = path_parent(arena, path);
    int result = folder_make(folder);
    if (result < 0)
        return result;
    auto_close int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        return -errno;
    if (!path_exists(path)) {
        const char *json = arena_printf(arena, "{\"version\": 1, \"seed\": \"%s\"}\n", fresh);
        result = file_replace(path, json, strlen(json), 0600);
    }
    return result < 0 ? result : file_read(arena, path, 0, SEED_FILE_MAX, text, NULL);
}

const char *placeholder_seed(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    unsigned char bytes[SEED_BYTES];
    char *fresh = arena_alloc(arena, 2 * SEED_BYTES), *text = NULL;
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        hutch_fail(h, "--secret: get random numbers: %s", strerror(errno));
        return NULL;
    }
    EVP_EncodeBlock((unsigned char *)fresh, bytes, sizeof bytes);

    const char *path = path_join(arena, hutch_fact(h, "state"), "seed.json");
    int result = read_or_store(arena, path, fresh, &text);
    if (result < 0 || !text) {
        hutch_say(h, HUTCH_WARNING, "keep %s: %s; placeholders will differ from run to run", path,
                  strerror(-result));
        return fresh;
    }
    const struct json *root = json_parse(arena, text, strlen(text), &(struct json_error){0});
    const struct json *version = json_get(root, "version");
    const char *seed = json_string(json_get(root, "seed"));
    if (version && text_equal(version->text, "1") && seed)
        return seed;
    hutch_fail(h, "%s is damaged or from a newer hutch; remove it to get new placeholders", path);
    return NULL;
}
