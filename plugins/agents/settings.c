#include "settings.h"

enum { REPORTED_KEYS_MAX = 20 };

/* The changes from one version of a file to another, by verdict. */
struct sorted {
    struct changes harmless, unlisted;
    struct strings dangerous_keys, unlisted_keys;
};

/* A file that is neither settings nor there yet is left for the agent to make. */
static bool starts_with_copy(const struct settings *file)
{
    return file->rules || file->covered || path_exists(file->host);
}

void settings_plan(hutch *h, const struct settings *file)
{
    if (file->covered)
        hutch_guard(h, file->covered, HUTCH_SHADOW);
    else if (starts_with_copy(file))
        hutch_text_file(h, file->inside, "", HUTCH_WRITE);
}

/* An absent file reads as an empty one. */
static const char *read_host(hutch *h, const struct settings *file, struct document *document)
{
    *document = document_empty(file->host);
    return document_read(hutch_arena(h), file->host, document);
}

/* What earlier runs left, then the preset's values for the keys that are still absent. */
static struct changes changes_for_inside(hutch *h, const struct settings *file)
{
    struct changes changes = store_recall(file->store, file->host), defaults = {0};
    const struct json *inside = json_get(file->rules, "inside");
    if (inside)
        changes_find(hutch_arena(h), &(struct json){.type = JSON_OBJECT}, inside, &defaults);
    for (size_t i = 0; i < defaults.count; i++)
        changes_add(hutch_arena(h), &changes, &defaults.items[i]);
    return changes;
}

int32_t settings_prepare(hutch *h, struct settings *file)
{
    struct document original;
    const char *why = file->covered ? document_create(file->covered) : NULL;
    if (why || (why = read_host(h, file, &original)))
        return hutch_fail(h, "read %s: %s; mend that, or run with --no-agent-state", file->host,
                          why);
    file->given = file->original = original;
    if (file->rules) {
        struct changes changes = changes_for_inside(h, file);
        document_change(&file->store->editor, &file->given, &changes);
    }
    if (!starts_with_copy(file))
        return 0;
    return hutch_file(h, file->covered ? file->covered : file->inside, file->given.text,
                      file->given.size, HUTCH_WRITE);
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
    const struct json *after = document_parse(&file->store->editor, changed, &why);
    const struct json *before =
        after ? document_parse(&file->store->editor, &file->original, &why) : NULL;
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

static void report_sorted(hutch *h, const struct settings *file, const struct document *inside,
                          const struct sorted *sorted)
{
    if (sorted->unlisted_keys.count)
        hutch_say(h, HUTCH_DETAIL, "%s: kept for this project's sandboxes alone: %s", file->host,
                  text_join(hutch_arena(h), sorted->unlisted_keys.items, ", "));
    if (sorted->dangerous_keys.count == 0)
        return;
    for (size_t i = 0; i < sorted->dangerous_keys.count; i++)
        store_emit(file->store, file->host, "dropped", sorted->dangerous_keys.items[i]);
    hutch_say(h, HUTCH_WARNING,
              "%s: dropped the changes to %s, which could run code outside the sandbox; to accept "
              "them, copy them from the sandbox's version, which %s",
              file->host, text_join(hutch_arena(h), sorted->dangerous_keys.items, ", "),
              store_copy(file->store, inside, "inside"));
}

/* A nested sandbox can get past a shadow, and its writes then look like the host's own. So only
 * harmless changes to the real file are left standing. */
static void restore_host(hutch *h, const struct settings *file)
{
    struct document now = {0}, restored = file->original;
    struct sorted sorted = {0};
    bool readable = !read_host(h, file, &now);
    if (readable && document_equal(&now, &file->original))
        return;
    if (readable && !sort_changes(h, file, &now, &sorted) && !sorted.dangerous_keys.count &&
        !sorted.unlisted_keys.count && path_exists(file->host))
        return;
    if (path_exists(file->host))
        document_change(&file->store->editor, &restored, &sorted.harmless);
    const char *copy = readable ? store_copy(file->store, &now, "host") : "was not a readable file";
    const char *why = document_save(&restored);
    store_emit(file->store, file->host, "restored", NULL);
    hutch_say(h, HUTCH_WARNING,
              "%s changed during the run, which under --nested may be the sandbox's doing; %s. "
              "The changed version %s",
              file->host, why ? hutch_format(h, "restoring it failed (%s)", why) : "it is restored",
              copy);
}

static bool is_emptied(const struct settings *file, const struct document *inside)
{
    struct document empty = document_empty(file->host);
    return empty.size > 0 && json_is_blank(inside->text, inside->size) &&
           !document_equal(&file->original, &empty);
}

/* Returns NULL, or why the changes did not reach the host. */
static const char *merge(hutch *h, const struct settings *file, const struct document *inside)
{
    struct document now = {0};
    const char *why = read_host(h, file, &now);
    if (why)
        return why;
    if (is_emptied(file, inside))
        return "it is empty";
    if (!file->rules && document_equal(&now, &file->original))
        return document_save(&(struct document){file->host, inside->text, inside->size, 0});

    struct sorted sorted = {0};
    why = sort_changes(h, file, inside, &sorted);
    if (why)
        return why;
    report_sorted(h, file, inside, &sorted);
    if (file->rules)
        store_remember(file->store, file->host, &sorted.unlisted);

    struct document merged = now;
    why = document_change(&file->store->editor, &merged, &sorted.harmless);
    if (why || document_equal(&merged, &now))
        return why;
    if (document_loses_comments(&now))
        hutch_say(h, HUTCH_WARNING, "%s is rewritten without its comments; the old version %s",
                  file->host, store_copy(file->store, &now, "before"));
    return document_save(&merged);
}

void settings_finish(hutch *h, const struct settings *file)
{
    if (!file->original.text)
        return;
    struct document inside = file->given;
    auto_close int fd = hutch_open_inside(h, file->inside);
    const char *unread = document_read_fd(hutch_arena(h), fd, &inside);
    bool changed = !document_equal(&inside, &file->given);
    bool exposed = file->replaceable && hutch_enabled(h, "nested");
    if (unread)
        hutch_say(h, HUTCH_WARNING, "%s: the sandbox's version is ignored, as it is %s", file->host,
                  unread);
    if (!changed && !exposed)
        return;

    __attribute__((unused)) auto_close int lock = store_lock(file->store);
    if (exposed)
        restore_host(h, file);
    const char *why = changed ? merge(h, file, &inside) : NULL;
    if (why)
        hutch_say(h, HUTCH_WARNING,
                  "%s: the changes made inside were not merged (%s); the sandbox's version %s",
                  file->host, why, store_copy(file->store, &inside, "inside"));
}
