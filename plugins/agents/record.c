#include "record.h"

#include <inttypes.h>

#include "disk.h"

enum { RECORD_MAX = 256 * 1024 * 1024 };

static uint64_t number(const struct json *root, const char *key)
{
    const char *text = json_string(json_get(root, key));
    return text ? strtoull(text, NULL, 16) : 0;
}

struct record record_read(const struct store *store, const char *file)
{
    struct arena *arena = store->editor.arena;
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, store_file(store, "records", file), 0, RECORD_MAX, &text, &size) < 0)
        return (struct record){0};
    /* The base is a line of its own, as it may nest as deep as the parser allows. */
    size_t head = strcspn(text, "\n");
    struct json_error error = {0};
    const struct json *root = json_parse(arena, text + head, size - head, &error);
    const struct json *version = json_get(root, "version");
    struct json *base = json_parse(arena, text, head, &error);
    if (!version || !text_equal(version->text, "1") || !base)
        return (struct record){0};
    struct record record = {
        .host = number(root, "host"),
        .private = number(root, "private"),
        .view = number(root, "view"),
        .held = number(root, "held"),
        .base = base,
        .own = changes_read(arena, json_get(root, "own")),
    };
    JSON_EACH (key, json_get(root, "named"))
        strings_add(arena, &record.named, key->text);
    return record;
}

int record_write(const struct store *store, const char *file, const struct record *record)
{
    auto_buffer struct buffer out = {0};
    json_write(&out, record->base, 0);
    buffer_printf(&out,
                  "\n{\"version\":1,\"host\":\"%" PRIx64 "\",\"private\":\"%" PRIx64
                  "\",\"view\":\"%" PRIx64 "\",\"held\":\"%" PRIx64 "\",\"named\":",
                  record->host, record->private, record->view, record->held);
    buffer_add_json_list(&out, strings_list(&record->named));
    buffer_add_text(&out, ",\"own\":");
    changes_write(&out, &record->own);
    buffer_add_text(&out, "}\n");
    return disk_write_text(store_file(store, "records", file), out.bytes, 0);
}
