#include "store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "common/tree.h"

enum { VERSION = 2, RECORD_MAX = 1 << 30 };

static const char *record_path(const struct store *store)
{
    return path_join(store->arena, store->path, "review.json");
}

const char *store_group(struct arena *arena, const char *state, const char *project)
{
    return arena_printf(arena, "%s/%016" PRIx64, state, text_hash(project));
}

struct store *store_at(struct tools *tools, const char *path)
{
    struct store *store = arena_alloc(tools->arena, sizeof *store);
    *store = (struct store){
        .tools = tools, .arena = tools->arena, .path = path, .lock = -1, .host = -1, .upper = -1};
    return store;
}

struct store *store_for(struct tools *tools, const char *state, const char *project,
                        const char *folder)
{
    struct arena *arena = tools->arena;
    const char *group = store_group(arena, state, project);
    struct store *store = store_at(tools, store_group(arena, group, folder));
    store->project = project;
    store->folder = folder;
    store->draft = arena_printf(arena, ".hutch-apply-%016" PRIx64, text_hash(store->path));
    return store;
}

int store_fail(struct store *store, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(store->arena, format, arguments);
    va_end(arguments);
    if (!store->error)
        store->error =
            code == ECANCELED ? text : arena_printf(store->arena, "%s: %s", text, strerror(code));
    return -code;
}

int store_lock(struct store *store)
{
    /* The holder before us may have removed the folder that we opened. */
    for (struct stat status = {0}; status.st_nlink == 0;) {
        close_fd(&store->lock);
        int result = folder_make(store->path);
        if (result < 0)
            return store_fail(store, -result, "make %s", store->path);
        store->lock = open(store->path, O_DIRECTORY | O_CLOEXEC);
        if (store->lock >= 0 && flock(store->lock, LOCK_EX | LOCK_NB) == 0 &&
            fstat(store->lock, &status) == 0)
            continue;
        if (errno == EWOULDBLOCK)
            return store_fail(store, ECANCELED,
                              "the review of %s is in use; end the other run first (hutch runs)",
                              store->folder ? store->folder : "this project");
        if (errno != ENOENT)
            return store_fail(store, errno, "lock %s", store->path);
    }
    return 0;
}

static int64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Files are stamped from the coarse clock, which lags by up to a tick. */
int64_t store_dividing_time(void)
{
    int64_t now = clock_now(CLOCK_REALTIME);
    for (int waits = 0; waits < 100 && clock_now(CLOCK_REALTIME_COARSE) < now; waits++)
        usleep(500);
    return now;
}

void store_add_hold(struct store *store, const char *glob)
{
    if (!list_has(strings_list(&store->hold), glob))
        strings_add(store->arena, &store->hold, glob);
}

struct repository *store_repository(const struct store *store, const char *path)
{
    for (size_t i = 0; i < store->repository_count; i++)
        if (text_equal(store->repositories[i]->path, path))
            return store->repositories[i];
    return NULL;
}

struct repository *store_add_repository(struct store *store, const char *path)
{
    struct repository *repository = arena_alloc(store->arena, sizeof *repository);
    *repository = (struct repository){
        .path = path,
        .store = store,
        .common = path_clean(store->arena, path_join(store->arena, store->folder, path)),
    };
    return *ARENA_PUSH(store->arena, store->repositories, store->repository_count) = repository;
}

const char *store_file(const struct store *store, const char *kind, const char *path)
{
    return store_group(store->arena, path_join(store->arena, store->path, kind), path);
}

static struct strings read_list(struct arena *arena, const struct json *value)
{
    struct strings list = {0};
    for (const char *const *text = json_strings(arena, value); *text; text++)
        strings_add(arena, &list, *text);
    return list;
}

static bool read_count(const struct json *value, const char *key, uint64_t *number)
{
    const struct json *member = json_get(value, key);
    return member && text_number(member->text, UINT64_MAX, number);
}

/* Version 1 has neither of these. */
static bool read_wholes_and_repositories(struct store *store, const struct json *root)
{
    JSON_EACH (value, json_get(root, "wholes")) {
        struct whole *whole = ARENA_PUSH(store->arena, store->wholes, store->whole_count);
        whole->path = json_string(json_get(value, "path"));
        if (!whole->path || !read_count(value, "files", &whole->files) ||
            !read_count(value, "folders", &whole->folders) ||
            !read_count(value, "bytes", &whole->bytes))
            return false;
    }
    JSON_EACH (value, json_get(root, "repositories")) {
        const char *path = json_string(json_get(value, "path"));
        if (!path || !repository_read(store->arena, value, store_add_repository(store, path)))
            return false;
    }
    return true;
}

static bool read_record(struct store *store, const struct json *root)
{
    const char *project = json_string(json_get(root, "project"));
    const char *folder = json_string(json_get(root, "folder"));
    const char *draft = json_string(json_get(root, "draft"));
    uint64_t since = 0;
    if (!text_after(project, "/") || !text_after(folder, "/") ||
        !text_after(draft, ".hutch-apply-") || strchr(draft, '/') ||
        !text_number(json_string(json_get(root, "since")), INT64_MAX, &since) ||
        (store->folder && !text_equal(store->folder, folder)))
        return false;
    JSON_EACH (member, json_get(root, "bases")) {
        if (!member->key || !json_string(member))
            return false;
        map_add(store->arena, &store->bases, member->key, member->text);
    }
    map_sort(&store->bases);
    store->hold = read_list(store->arena, json_get(root, "hold"));
    store->except = read_list(store->arena, json_get(root, "except"));
    store->project = project;
    store->folder = folder;
    store->draft = draft;
    store->since = (int64_t)since;
    return read_wholes_and_repositories(store, root);
}

int store_load(struct store *store)
{
    const char *path = record_path(store);
    char *text = NULL;
    size_t size = 0;
    int result = file_read(store->arena, path, O_NOFOLLOW, RECORD_MAX, &text, &size);
    if (result < 0)
        return result == -ENOENT ? 0 : store_fail(store, -result, "read %s", path);
    struct json_error error = {0};
    const struct json *root = json_parse(store->arena, text, size, &error);
    const struct json *member = json_get(root, "version");
    uint64_t version = 0;
    if (member && text_number(member->text, UINT32_MAX, &version) && version > VERSION)
        return store_fail(store, ECANCELED, "%s is from a newer hutch; use that one", path);
    if (version == 0 || !read_record(store, root))
        return store_fail(store, ECANCELED,
                          "%s is damaged; copy what you need from %s/upper, then run: "
                          "hutch review discard",
                          path, store->path);
    return 0;
}

static void add_wholes_and_repositories(struct buffer *out, const struct store *store)
{
    buffer_add_text(out, ",\n\"wholes\":[");
    for (size_t i = 0; i < store->whole_count; i++) {
        const struct whole *whole = &store->wholes[i];
        buffer_add_text(out, i ? ",\n{\"path\":" : "\n{\"path\":");
        buffer_add_json(out, whole->path);
        buffer_printf(out, ",\"files\":%" PRIu64 ",\"folders\":%" PRIu64 ",\"bytes\":%" PRIu64 "}",
                      whole->files, whole->folders, whole->bytes);
    }
    buffer_add_text(out, "],\n\"repositories\":[");
    for (size_t i = 0; i < store->repository_count; i++) {
        buffer_add_text(out, i ? ",\n" : "\n");
        repository_write(out, store->repositories[i]);
    }
    buffer_add_text(out, "]");
}

int store_save(struct store *store)
{
    auto_buffer struct buffer out = {0};
    buffer_printf(&out, "{\"version\":%d,\n\"project\":", VERSION);
    buffer_add_json(&out, store->project);
    buffer_add_text(&out, ",\n\"folder\":");
    buffer_add_json(&out, store->folder);
    buffer_add_text(&out, ",\n\"draft\":");
    buffer_add_json(&out, store->draft);
    buffer_printf(&out, ",\n\"since\":\"%" PRId64 "\",\n\"hold\":", store->since);
    buffer_add_json_list(&out, strings_list(&store->hold));
    buffer_add_text(&out, ",\n\"except\":");
    buffer_add_json_list(&out, strings_list(&store->except));
    add_wholes_and_repositories(&out, store);
    buffer_add_text(&out, ",\n\"bases\":{");
    for (size_t i = 0; i < store->bases.count; i++) {
        buffer_add_text(&out, i ? ",\n" : "\n");
        buffer_add_json(&out, store->bases.items[i].key);
        buffer_add_text(&out, ":");
        buffer_add_json(&out, store->bases.items[i].value);
    }
    buffer_add_text(&out, "}}\n");
    int result = file_replace(record_path(store), out.bytes, out.size, 0600);
    return result < 0 ? store_fail(store, -result, "write %s", record_path(store)) : 0;
}

int store_open(struct store *store)
{
    tools_distrust(store->tools, store->project);
    tools_distrust(store->tools, store->folder);
    store->host = tree_open(AT_FDCWD, store->folder, O_DIRECTORY);
    if (store->host < 0)
        return store_fail(store, ECANCELED,
                          "%s is no longer a folder that you can open; put it back, or run: "
                          "hutch review discard",
                          store->folder);
    const char *upper = path_join(store->arena, store->path, "upper");
    store->upper = open(upper, O_DIRECTORY | O_CLOEXEC);
    return store->upper < 0 && errno != ENOENT ? store_fail(store, errno, "open %s", upper) : 0;
}

int store_make_layer(struct store *store)
{
    if (store->upper >= 0)
        return 0;
    struct stat status;
    const char *upper = path_join(store->arena, store->path, "upper");
    if (fstat(store->host, &status) < 0 || mkdir(upper, 0700) < 0 ||
        chmod(upper, status.st_mode & ALLPERMS) < 0 ||
        (store->upper = open(upper, O_DIRECTORY | O_CLOEXEC)) < 0)
        return store_fail(store, errno, "make %s", upper);
    return 0;
}

int store_remove(struct store *store)
{
    /* A half-removed layer would pass for changes, so it loses its name first. */
    int result = tree_remove(store->lock, "trash");
    if (result == 0 && renameat(store->lock, "upper", store->lock, "trash") < 0 && errno != ENOENT)
        result = -errno;
    const char *group_path = path_parent(store->arena, store->path);
    auto_close int group = open(group_path, O_DIRECTORY | O_CLOEXEC);
    if (result == 0)
        result = tree_remove(group, path_name(store->path));
    if (result < 0)
        return store_fail(store, -result, "remove %s", store->path);
    rmdir(group_path);
    return 0;
}
