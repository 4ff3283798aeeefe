#include "store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "../common/tree.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/json.h"
#include "helpers/path.h"

enum { VERSION = 1, RECORD_MAX = 1 << 30 };

static const char *record_path(const struct store *store)
{
    return path_join(store->arena, store->path, "review.json");
}

const char *store_group(struct arena *arena, const char *state, const char *project)
{
    return arena_printf(arena, "%s/%016" PRIx64, state, text_hash(project));
}

struct store *store_at(struct arena *arena, const char *path)
{
    struct store *store = arena_alloc(arena, sizeof *store);
    *store = (struct store){.arena = arena, .path = path, .lock = -1, .host = -1, .upper = -1};
    return store;
}

struct store *store_for(struct arena *arena, const char *state, const char *project,
                        const char *folder)
{
    const char *group = store_group(arena, state, project);
    struct store *store = store_at(arena, store_group(arena, group, folder));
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

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct base *)a)->path, ((const struct base *)b)->path);
}

void store_set_bases(struct store *store, struct base *bases, size_t count)
{
    if (count > 1)
        qsort(bases, count, sizeof *bases, by_path);
    store->bases = bases;
    store->base_count = count;
}

const char *store_base(const struct store *store, const char *path)
{
    if (store->base_count == 0)
        return NULL;
    const struct base *found =
        bsearch(&(struct base){path}, store->bases, store->base_count, sizeof *found, by_path);
    return found ? found->state : NULL;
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
    struct base *bases = NULL;
    size_t count = 0;
    JSON_EACH (member, json_get(root, "bases")) {
        if (!member->key || !json_string(member))
            return false;
        *ARENA_PUSH(store->arena, bases, count) = (struct base){member->key, member->text};
    }
    store_set_bases(store, bases, count);
    store->hold = (struct strings){0};
    for (const char *const *glob = json_strings(store->arena, json_get(root, "hold")); *glob;
         glob++)
        strings_add(store->arena, &store->hold, *glob);
    store->project = project;
    store->folder = folder;
    store->draft = draft;
    store->since = (int64_t)since;
    return true;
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
    if (version != VERSION || !read_record(store, root))
        return store_fail(store, ECANCELED,
                          "%s is damaged; copy what you need from %s/upper, then run: "
                          "hutch review discard",
                          path, store->path);
    return 0;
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
    buffer_add_text(&out, ",\n\"bases\":{");
    for (size_t i = 0; i < store->base_count; i++) {
        buffer_add_text(&out, i ? ",\n" : "\n");
        buffer_add_json(&out, store->bases[i].path);
        buffer_add_text(&out, ":");
        buffer_add_json(&out, store->bases[i].state);
    }
    buffer_add_text(&out, "}}\n");
    int result = file_replace(record_path(store), out.bytes, out.size, 0600);
    return result < 0 ? store_fail(store, -result, "write %s", record_path(store)) : 0;
}

int store_open(struct store *store)
{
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
