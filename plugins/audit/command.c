#include "command.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "chain.h"
#include "helpers/sdk.h"
#include "store.h"
#include "table.h"

static const char usage[] = "usage: hutch audit COMMAND [--dir FOLDER]\n"
                            "  show [--json] [--run ID]  the records that --audit-log has kept\n"
                            "  verify [--key HEX]        exit 1 if any was edited or removed\n"
                            "  key                       the public key\n";

struct request {
    hutch *h;
    struct store *store;
    const char *run, *key;
    bool json;
};

struct log_file {
    const char *path;
    int fd;
    size_t size;
};

/* The files as they were at one moment, so that a slow reader holds up no run. */
struct snapshot {
    struct log_file files[LOG_FILES_MAX + 1];
    size_t count;
};

static void snapshot_close(struct snapshot *snapshot)
{
    while (snapshot->count > 0)
        close_fd(&snapshot->files[--snapshot->count].fd);
}

#define auto_snapshot __attribute__((cleanup(snapshot_close)))

/* Takes the files from number `first` on, and lets go of the lock. */
static int snapshot_take(struct store *store, uint64_t first, struct snapshot *snapshot)
{
    uint64_t *numbers = NULL;
    size_t count = 0;
    if (store_list(store, &numbers, &count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < first)
            continue;
        if (snapshot->count == COUNT(snapshot->files))
            return store_fail(store, 0, "%s has over %d log files", store->folder, LOG_FILES_MAX);
        struct log_file *file = &snapshot->files[snapshot->count++];
        struct stat status;
        file->path = store_file(store, numbers[i]);
        file->fd = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (file->fd < 0 || fstat(file->fd, &status) < 0)
            return store_fail(store, errno, "open %s", file->path);
        if (!S_ISREG(status.st_mode) || status.st_size > LOG_FILE_MAX)
            return store_fail(store, 0, "%s is not a regular file of at most 512 MiB", file->path);
        file->size = (size_t)status.st_size;
    }
    close_fd(&store->lock);
    return 0;
}

static char *read_file(struct store *store, struct arena *arena, struct log_file *file)
{
    char *text = arena_alloc(arena, file->size + 1);
    ssize_t count = read(file->fd, text, file->size);
    if (count < 0) {
        store_fail(store, errno, "read %s", file->path);
        return NULL;
    }
    file->size = (size_t)count;
    return text;
}

static int print(struct store *store, struct buffer *out)
{
    int result = file_write_all(STDOUT_FILENO, out->bytes, out->size);
    buffer_drop(out, out->size);
    if (result < 0 && result != -EPIPE)
        store_fail(store, -result, "write the output");
    return result;
}

static int check_files(struct store *store, struct snapshot *snapshot, struct chain *chain)
{
    for (struct log_file *file = snapshot->files; file < snapshot->files + snapshot->count;
         file++) {
        auto_arena struct arena scratch = {0};
        const char *text = read_file(store, &scratch, file);
        if (!text)
            return -1;
        const char *problem = chain_add_file(chain, text, file->size);
        if (problem)
            return store_fail(store, 0, "%s:%zu: %s", file->path, chain->line, problem);
    }
    const char *problem = chain_end(chain);
    return problem ? store_fail(store, 0, "%s: it ends at %" PRIu64 " of %" PRIu64, problem,
                                chain->last.seq, chain->head.last.seq)
                   : 0;
}

static int verify(const struct request *request)
{
    struct store *store = request->store;
    auto_snapshot struct snapshot snapshot = {0};
    if (store_lock(store, LOCK_SH) < 0 || (!request->key && store_load_public(store) < 0) ||
        store_load_head(store) < 0 || snapshot_take(store, store->head.first, &snapshot) < 0)
        return -1;
    struct chain chain = chain_begin(store->keys.public, &store->head);
    if (check_files(store, &snapshot, &chain) < 0)
        return -1;
    if (chain.torn)
        hutch_report(request->h, HUTCH_NOTE, "a killed run left half a record at the end");
    auto_buffer struct buffer out = {0};
    buffer_printf(&out, "intact: %" PRIu64 " records", chain.count);
    if (chain.count > 0)
        buffer_printf(&out, ", %" PRIu64 " to %" PRIu64, chain.head.first, chain.last.seq);
    buffer_add_text(&out, "\n");
    return print(store, &out);
}

/* Returns how many lines were not records. */
static size_t add_rows(const struct request *request, const char *text, size_t size,
                       struct buffer *out)
{
    size_t unreadable = 0;
    for (const char *end = text + size, *newline; (newline = memchr(text, '\n', end - text));
         text = newline + 1) {
        auto_arena struct arena scratch = {0};
        struct json_error error;
        const struct json *record = json_parse(&scratch, text, (size_t)(newline - text), &error);
        const struct json *version = json_get(record, "version");
        if (!version || !text_equal(version->text, "1")) {
            unreadable++;
        } else if (request->run &&
                   !text_equal(request->run, json_string(json_get(record, "run")))) {
            continue;
        } else if (request->json) {
            json_write(out, record, 0);
            buffer_add_text(out, "\n");
        } else {
            table_add_row(out, record);
        }
    }
    return unreadable;
}

static int show(const struct request *request)
{
    struct store *store = request->store;
    auto_snapshot struct snapshot snapshot = {0};
    auto_buffer struct buffer out = {0};
    if (store_lock(store, LOCK_SH) < 0 || snapshot_take(store, 0, &snapshot) < 0)
        return -1;
    if (!request->json)
        table_add_heading(&out);
    size_t unreadable = 0;
    for (struct log_file *file = snapshot.files; file < snapshot.files + snapshot.count; file++) {
        auto_arena struct arena scratch = {0};
        const char *text = read_file(store, &scratch, file);
        if (!text)
            return -1;
        unreadable += add_rows(request, text, file->size, &out);
        if (print(store, &out) < 0)
            return -1;
    }
    if (unreadable == 0)
        return 0;
    return store_fail(store, 0, "left out %zu unreadable line%s; run: hutch audit verify",
                      unreadable, unreadable == 1 ? "" : "s");
}

static int print_key(const struct request *request)
{
    auto_buffer struct buffer out = {0};
    if (store_load_public(request->store) < 0)
        return -1;
    hex_write(&out, request->store->keys.public, sizeof request->store->keys.public);
    buffer_add_text(&out, "\n");
    return print(request->store, &out);
}

/* Takes "--NAME VALUE" or "--NAME=VALUE". */
static bool take_value(const char *const **words, const char *option, const char **value)
{
    const char *rest = text_after(**words, option);
    if (!rest || (*rest ? *rest != '=' : !(*words)[1]))
        return false;
    *value = *rest ? rest + 1 : *++*words;
    return true;
}

static int32_t parse(struct request *request, const char *verb, const char *const *words)
{
    struct store *store = request->store;
    bool showing = text_equal(verb, "show"), verifying = text_equal(verb, "verify");
    if (!showing && !verifying && !text_equal(verb, "key"))
        return hutch_fail(request->h, "audit has no command \"%s\"; use show, verify or key", verb);
    for (; *words; words++) {
        if (showing && text_equal(*words, "--json"))
            request->json = true;
        else if (!take_value(&words, "--dir", &store->folder) &&
                 !(showing && take_value(&words, "--run", &request->run)) &&
                 !(verifying && take_value(&words, "--key", &request->key)))
            return hutch_fail(request->h, "audit %s does not take %s; see hutch audit --help", verb,
                              *words);
    }
    size_t size = sizeof store->keys.public;
    if (request->key &&
        (strlen(request->key) != 2 * size ||
         sodium_hex2bin(store->keys.public, size, request->key, 2 * size, NULL, NULL, NULL) < 0))
        return hutch_fail(request->h, "--key takes the 64 digits that `hutch audit key` prints");
    store->folder = hutch_path(request->h, store->folder);
    return 0;
}

int32_t audit_command(hutch *h, const char *const *arguments)
{
    if (list_has(arguments, "--help"))
        return file_write_all(STDOUT_FILENO, usage, sizeof usage - 1);
    auto_store struct store store = {.folder = hutch_fact(h, "state"), .lock = -1};
    struct request request = {.h = h, .store = &store};
    const char *verb = arguments[0] ? *arguments++ : "show";
    if (parse(&request, verb, arguments) < 0)
        return -ECANCELED;
    if (sodium_init() < 0)
        return hutch_fail(h, "libsodium did not start");
    bool showing = text_equal(verb, "show"), verifying = text_equal(verb, "verify");
    /* To verify, a log that is gone is the largest removal of all. */
    if (!path_exists(store.folder)) {
        hutch_say(h, HUTCH_WARNING, "there is no audit log in %s; --audit-log begins one",
                  store.folder);
        return !showing;
    }
    if ((showing ? show : verifying ? verify : print_key)(&request) == 0)
        return 0;
    if (store.error)
        hutch_say(h, HUTCH_WARNING, "%s%s", verifying ? "the audit log does not verify: " : "",
                  store.error);
    return 1;
}
