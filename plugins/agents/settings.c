#include "settings.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "store.h"

enum { SETTINGS_MAX = 64 * 1024 * 1024, REPORTED_KEYS_MAX = 20 };

/* The changes from one version of a file to another, by verdict. */
struct sorted {
    struct changes harmless, unlisted;
    struct strings dangerous_keys, unlisted_keys;
};

/* A file that is neither settings nor there yet is left for the agent to make. */
static bool starts_with_copy(const struct settings *file)
{
    return file->rules || path_exists(file->host);
}

void settings_plan(hutch *h, const struct settings *file)
{
    if (file->shadowed)
        hutch_guard(h, file->host, HUTCH_SHADOW);
    else if (starts_with_copy(file))
        hutch_text_file(h, file->inside, "", HUTCH_WRITE);
}

/* An absent file reads as an empty one. */
static int read_host(hutch *h, const struct settings *file, struct document *document)
{
    struct document found = document_empty(file->host);
    char *text = NULL;
    int result =
        file_read(hutch_arena(h), file->host, O_NOFOLLOW, SETTINGS_MAX, &text, &found.size);
    if (result < 0 && result != -ENOENT)
        return result;
    if (result == 0)
        found.text = text;
    *document = found;
    return 0;
}

/* A shadow needs a file to cover; without one, the sandbox could make the real thing. */
static int create_host(const struct settings *file)
{
    struct document empty = document_empty(file->host);
    auto_close int fd = open(file->host, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? 0 : -errno;
    return file_write_all(fd, empty.text, empty.size);
}

/* What earlier runs left, then the preset's values for the keys that are still absent. */
static struct changes changes_for_inside(hutch *h, const struct settings *file)
{
    struct changes changes = store_recall(h, file->host), defaults = {0};
    const struct json *inside = json_get(file->rules, "inside");
    if (inside)
        changes_find(hutch_arena(h), &(struct json){.type = JSON_OBJECT}, inside, &defaults);
    for (size_t i = 0; i < defaults.count; i++)
        changes_add(hutch_arena(h), &changes, &defaults.items[i]);
    return changes;
}

int32_t settings_prepare(hutch *h, struct settings *file)
{
    int result = file->shadowed ? create_host(file) : 0;
    if (result == 0)
        result = read_host(h, file, &file->original);
    if (result < 0)
        return hutch_fail(h, "read %s: %s; mend that, or run with --no-agent-state", file->host,
                          result == -EINVAL ? "not a regular file" : strerror(-result));
    file->given = file->original;
    if (file->rules) {
        struct changes changes = changes_for_inside(h, file);
        document_edit(h, &file->given, &changes);
    }
    if (!starts_with_copy(file))
        return 0;
    return hutch_file(h, file->shadowed ? file->host : file->inside, file->given.text,
                      file->given.size, HUTCH_WRITE);
}

static int read_inside(hutch *h, const struct settings *file, struct document *document)
{
    auto_close int fd = hutch_open_inside(h, file->inside);
    struct stat status;
    if (fd < 0)
        return fd;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return -EINVAL;
    char *text = NULL;
    size_t size = 0;
    int result = status.st_size > SETTINGS_MAX
                     ? -EFBIG
                     : file_read_fd(hutch_arena(h), fd, SETTINGS_MAX, &text, &size);
    if (result == 0)
        *document = (struct document){file->host, text, size};
    return result;
}

static void add_key(hutch *h, struct strings *keys, const char *key)
{
    if (keys->count < REPORTED_KEYS_MAX && !list_has(strings_list(keys), key))
        strings_add(hutch_arena(h), keys, key);
}

/* Returns NULL, or why the two cannot be compared. */
static const char *sort_changes(hutch *h, const struct settings *file,
                                const struct document *changed, struct sorted *sorted)
{
    struct arena *arena = hutch_arena(h);
    const char *why = NULL;
    const struct json *after = document_parse(h, changed, &why);
    const struct json *before = after ? document_parse(h, &file->original, &why) : NULL;
    struct changes all = {0};
    if (!before)
        return why;
    if (!changes_find(arena, before, after, &all))
        return hutch_format(h, "more than %d settings changed", CHANGES_MAX);
    for (const struct change *change = all.items; change != all.items + all.count; change++) {
        const char *key = NULL;
        enum verdict verdict =
            file->rules ? change_judge(arena, file->rules, change, &key) : CHANGE_HARMLESS;
        if (verdict == CHANGE_DANGEROUS) {
            add_key(h, &sorted->dangerous_keys, key);
        } else if (verdict == CHANGE_UNLISTED) {
            add_key(h, &sorted->unlisted_keys, key);
            changes_add(arena, &sorted->unlisted, change);
        } else {
            changes_add(arena, &sorted->harmless, change);
        }
    }
    return NULL;
}

static void emit(hutch *h, const struct settings *file, const char *action, const char *key)
{
    auto_buffer struct buffer fields = {0};
    buffer_add_text(&fields, "{\"path\":");
    buffer_add_json(&fields, file->host);
    buffer_printf(&fields, ",\"action\":\"%s\",\"key\":", action);
    buffer_add_json(&fields, key);
    buffer_add_text(&fields, "}");
    hutch_emit(h, "guard", fields.bytes);
}

static void report_sorted(hutch *h, const struct settings *file, const struct document *inside,
                          const struct sorted *sorted)
{
    if (sorted->unlisted_keys.count)
        hutch_say(h, HUTCH_DETAIL, "%s: kept for this project's sandboxes alone: %s", file->host,
                  text_join(hutch_arena(h), sorted->unlisted_keys.items, ", "));
    if (sorted->dangerous_keys.count == 0)
        return;
    for (size_t i = 0; i < sorted->dangerous_keys.count; i++)
        emit(h, file, "dropped", sorted->dangerous_keys.items[i]);
    hutch_say(h, HUTCH_WARNING,
              "%s: dropped the changes to %s, which could run code outside the sandbox; to accept "
              "them, copy them from the sandbox's version, which %s",
              file->host, text_join(hutch_arena(h), sorted->dangerous_keys.items, ", "),
              store_copy(h, inside, "inside"));
}

static const char *write_host(const struct document *document)
{
    struct stat status;
    bool regular = lstat(document->name, &status) == 0 && S_ISREG(status.st_mode);
    int result = file_replace(document->name, document->text, document->size,
                              regular ? status.st_mode & 0777 : 0600);
    return result < 0 ? strerror(-result) : NULL;
}

/* A nested sandbox can get past a shadow, and its writes then look like the host's own. So only
 * harmless changes to the real file are left standing. */
static void restore_host(hutch *h, const struct settings *file)
{
    struct document now = {0}, restored = file->original;
    struct sorted sorted = {0};
    bool readable = read_host(h, file, &now) == 0;
    if (readable && document_equal(&now, &file->original))
        return;
    if (readable && !sort_changes(h, file, &now, &sorted) && !sorted.dangerous_keys.count &&
        !sorted.unlisted_keys.count && path_exists(file->host))
        return;
    if (path_exists(file->host))
        document_edit(h, &restored, &sorted.harmless);
    const char *copy = readable ? store_copy(h, &now, "host") : "was not a readable file";
    const char *why = write_host(&restored);
    emit(h, file, "restored", NULL);
    hutch_say(h, HUTCH_WARNING,
              "%s changed during the run, which under --nested may be the sandbox's doing; %s. "
              "The changed version %s",
              file->host, why ? hutch_format(h, "restoring it failed (%s)", why) : "it is restored",
              copy);
}

/* Returns NULL, or why the changes did not reach the host. */
static const char *merge(hutch *h, const struct settings *file, const struct document *inside)
{
    struct document now = {0};
    int result = read_host(h, file, &now);
    if (result < 0)
        return strerror(-result);
    if (!file->rules && document_equal(&now, &file->original))
        return write_host(inside);

    struct sorted sorted = {0};
    const char *why = sort_changes(h, file, inside, &sorted);
    if (why)
        return why;
    report_sorted(h, file, inside, &sorted);
    if (file->rules)
        store_remember(h, file->host, &sorted.unlisted);

    struct document merged = now;
    why = document_edit(h, &merged, &sorted.harmless);
    if (why || document_equal(&merged, &now))
        return why;
    if (document_loses_comments(&now))
        hutch_say(h, HUTCH_WARNING, "%s is rewritten without its comments; the old version %s",
                  file->host, store_copy(h, &now, "before"));
    return write_host(&merged);
}

void settings_finish(hutch *h, const struct settings *file)
{
    if (!file->original.text)
        return;
    struct document inside = {0};
    int result = read_inside(h, file, &inside);
    bool changed = result == 0 && !document_equal(&inside, &file->given);
    bool exposed = file->replaceable && hutch_enabled(h, "nested");
    if (result == -EFBIG || result == -EINVAL)
        hutch_say(h, HUTCH_WARNING, "%s: the sandbox's version is ignored, as it is %s", file->host,
                  result == -EFBIG ? "over 64 MiB" : "not a regular file");
    if (!changed && !exposed)
        return;

    __attribute__((unused)) auto_close int lock = store_lock(h);
    if (exposed)
        restore_host(h, file);
    const char *why = changed ? merge(h, file, &inside) : NULL;
    if (why)
        hutch_say(h, HUTCH_WARNING,
                  "%s: the changes made inside were not merged (%s); the sandbox's version %s",
                  file->host, why, store_copy(h, &inside, "inside"));
}
