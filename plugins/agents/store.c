#include "store.h"

#include <inttypes.h>
#include <sys/file.h>

#include "disk.h"

enum { RECORD_MAX = 64 * 1024 * 1024 };

static const char *const *denied_paths(hutch *h)
{
    struct strings paths = {0};
    const char *const *lists[] = {hutch_guarded(h, HUTCH_DENY), hutch_facts(h, "never-map")};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (const char *const *path = lists[i]; *path; path++)
            strings_add(hutch_arena(h), &paths, *path);
    return strings_list(&paths);
}

struct store store_open(hutch *h, const char *agent, const char *account)
{
    struct store store = {
        .editor = {h, hutch_arena(h), hutch_format(h, "%s/edit-toml", hutch_fact(h, "data"))},
        .held = held_open(h, "agents"),
        .state = hutch_fact(h, "state"),
        .home = hutch_fact(h, "home"),
        .project = hutch_fact(h, "project"),
        .run = hutch_fact(h, "run"),
        .masked = hutch_guarded(h, HUTCH_MASK),
        .denied = denied_paths(h),
        .sealed = hutch_enabled(h, "seal"),
    };
    uint64_t hash = text_hash(hutch_format(h, "%s\n%s", store.project, account));
    store.root = hutch_format(h, "%s/projects/%.40s-%s%s-%016" PRIx64, store.state,
                              path_name(store.project), agent, store.sealed ? "-sealed" : "", hash);
    return store;
}

const char *store_file(const struct store *store, const char *kind, const char *path)
{
    return arena_printf(store->editor.arena, "%s/%s/%016" PRIx64 "-%s", store->root, kind,
                        text_hash(path), path_name(path));
}

static bool is_below_any(const char *const *folders, const char *path)
{
    while (*folders && !path_within(path, *folders))
        folders++;
    return *folders;
}

bool store_hides(const struct store *store, const char *path)
{
    if (!*store->masked && !*store->denied)
        return false;
    auto_arena struct arena scratch = {0};
    const char *real = path_real(&scratch, path);
    return is_below_any(store->masked, real) || is_below_any(store->denied, real);
}

const char *store_spell(const struct store *store, const char *path)
{
    const char *rest = path_within(path, store->home);
    return rest ? path_join(store->editor.arena, "~", rest) : path;
}

int store_lock(const struct store *store)
{
    return disk_lock(store->state, LOCK_EX);
}

static const char *record_path(const struct store *store, const char *file)
{
    struct arena *arena = store->editor.arena;
    uint64_t hash = text_hash(arena_printf(arena, "%s\n%s", store->project, file));
    return arena_printf(arena, "%s/inside/%016" PRIx64 ".json", store->state, hash);
}

struct changes store_recall(const struct store *store, const char *file)
{
    struct arena *arena = store->editor.arena;
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, record_path(store, file), 0, RECORD_MAX, &text, &size) < 0)
        return (struct changes){0};
    const struct json *record = json_parse(arena, text, size, &(struct json_error){0});
    const struct json *version = json_get(record, "version");
    if (!version || !text_equal(version->text, "1") ||
        !text_equal(json_string(json_get(record, "file")), file) ||
        !text_equal(json_string(json_get(record, "project")), store->project))
        return (struct changes){0};
    return changes_read(arena, json_get(record, "changes"));
}

bool store_has_recall(const struct store *store)
{
    return path_exists(path_join(store->editor.arena, store->state, "inside"));
}

void store_remember(const struct store *store, const char *file, const struct changes *changes)
{
    const char *path = record_path(store, file);
    if (changes->count == 0) {
        unlink(path);
        return;
    }
    auto_buffer struct buffer record = {0};
    buffer_add_text(&record, "{\"version\":1,\"project\":");
    buffer_add_json(&record, store->project);
    buffer_add_text(&record, ",\"file\":");
    buffer_add_json(&record, file);
    buffer_add_text(&record, ",\"changes\":");
    changes_write(&record, changes);
    buffer_add_text(&record, "}\n");
    int result = disk_write_text(path, record.bytes, DISK_DURABLE);
    if (result < 0)
        hutch_say(store->editor.h, HUTCH_WARNING, "write %s: %s", path, strerror(-result));
}

const char *store_copy(const struct store *store, const struct document *document,
                       const char *label)
{
    struct arena *arena = store->editor.arena;
    const char *path =
        arena_printf(arena, "%s/copies/%s/%s%s", store->state, store->run, label, document->name);
    struct content content = {.text = document->text, .size = document->size};
    int result = disk_write(path, content, DISK_DURABLE, NULL);
    return result < 0 ? arena_printf(arena, "could not be saved as %s: %s", path, strerror(-result))
                      : arena_printf(arena, "is in %s", path);
}

void store_emit(const struct store *store, const char *file, const char *action, const char *key)
{
    auto_buffer struct buffer fields = {0};
    buffer_add_text(&fields, "{\"path\":");
    buffer_add_json(&fields, file);
    buffer_printf(&fields, ",\"action\":\"%s\",\"key\":", action);
    buffer_add_json(&fields, key);
    buffer_add_text(&fields, "}");
    hutch_emit(store->editor.h, "guard", fields.bytes);
}
