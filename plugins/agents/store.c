#include "store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

int store_lock(hutch *h)
{
    int result = folder_make(hutch_fact(h, "state"));
    if (result < 0)
        return result;
    auto_close int folder = open(hutch_fact(h, "state"), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) < 0)
        return -errno;
    return take_fd(&folder);
}

static int save(hutch *h, const char *path, const char *text, size_t size)
{
    int result = folder_make(path_parent(hutch_arena(h), path));
    return result < 0 ? result : file_replace(path, text, size, 0600);
}

static const char *record_path(hutch *h, const char *file)
{
    uint64_t hash = text_hash(hutch_format(h, "%s\n%s", hutch_fact(h, "project"), file));
    return hutch_format(h, "%s/inside/%016" PRIx64 ".json", hutch_fact(h, "state"), hash);
}

struct changes store_recall(hutch *h, const char *file)
{
    const char *text = hutch_read(h, record_path(h, file));
    struct json_error error = {0};
    const struct json *record =
        text ? json_parse(hutch_arena(h), text, strlen(text), &error) : NULL;
    const struct json *version = json_get(record, "version");
    if (!version || !text_equal(version->text, "1") ||
        !text_equal(json_string(json_get(record, "file")), file) ||
        !text_equal(json_string(json_get(record, "project")), hutch_fact(h, "project")))
        return (struct changes){0};
    return changes_read(hutch_arena(h), json_get(record, "changes"));
}

void store_remember(hutch *h, const char *file, const struct changes *changes)
{
    const char *path = record_path(h, file);
    if (changes->count == 0) {
        unlink(path);
        return;
    }
    auto_buffer struct buffer record = {0};
    buffer_add_text(&record, "{\"version\":1,\"project\":");
    buffer_add_json(&record, hutch_fact(h, "project"));
    buffer_add_text(&record, ",\"file\":");
    buffer_add_json(&record, file);
    buffer_add_text(&record, ",\"changes\":");
    changes_write(&record, changes);
    buffer_add_text(&record, "}\n");
    int result = save(h, path, record.bytes, record.size);
    if (result < 0)
        hutch_say(h, HUTCH_WARNING, "write %s: %s", path, strerror(-result));
}

const char *store_copy(hutch *h, const struct document *document, const char *label)
{
    const char *path = hutch_format(h, "%s/copies/%s/%s%s", hutch_fact(h, "state"),
                                    hutch_fact(h, "run"), label, document->name);
    int result = save(h, path, document->text, document->size);
    return result < 0 ? hutch_format(h, "could not be saved as %s: %s", path, strerror(-result))
                      : hutch_format(h, "is in %s", path);
}
