#include "dropped.h"

enum { NAMED_MAX = 20 };

/* It tells these rows from others of the same path. */
static const char reason[] = "settings that last only inside";

static struct held_rows rows_of(const struct store *store, const char *path)
{
    struct held_rows all = {0}, found = {0};
    held_list(&store->held, &all);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(all.items[i].path, path) && text_equal(all.items[i].reason, reason))
            *ARENA_PUSH(store->editor.arena, found.items, found.count) = all.items[i];
    return found;
}

bool dropped_is_pending(const struct store *store, const char *path)
{
    struct held_rows rows = rows_of(store, path);
    return rows.count > 0 && rows.items[rows.count - 1].verdict == HELD_PENDING;
}

static void remove_rows(const struct store *store, const char *path)
{
    struct held_rows rows = rows_of(store, path);
    for (size_t i = 0; i < rows.count; i++)
        held_remove(&store->held, &rows.items[i]);
}

/* Review merges keys into JSON. Of TOML it gets the whole file, as it would be with them. */
static const char *save_row(const struct dropped *file, const struct changes *changes)
{
    const struct store *store = file->store;
    struct held_row row = {.kind = HELD_JSON_KEYS, .path = file->host->name, .reason = reason};
    struct document content = document_empty("keys.json");
    struct changes wanted = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].after)
            changes_add(store->editor.arena, &wanted,
                        &(struct change){changes->items[i].path, NULL, changes->items[i].after});
    if (document_is_toml(row.path)) {
        row.kind = HELD_WITHHELD;
        row.base = file->host->stamp ? file->host->text : NULL;
        row.base_size = file->host->size;
        content = *file->host;
        wanted = *changes;
    }
    const char *why = document_change(&store->editor, &content, &wanted);
    if (why)
        return why;
    if (!file->is_strict)
        remove_rows(store, row.path);
    int result = held_save_bytes(&store->held, &row, content.text, content.size, 0600);
    return result < 0 ? strerror(-result) : NULL;
}

static uint64_t hash_of(const struct changes *changes)
{
    auto_buffer struct buffer text = {0};
    changes_write(&text, changes);
    return changes->count ? text_hash(text.bytes) | 1 : 0;
}

bool dropped_settle(const struct dropped *file, struct changes *own, struct record *record)
{
    const struct store *store = file->store;
    struct arena *arena = store->editor.arena;
    const char *path = file->host->name, *key = NULL, *why = NULL;
    struct changes dangerous = {0}, rest = {0};
    record->named = (struct strings){0};
    for (size_t i = 0; i < own->count; i++) {
        bool is_dangerous =
            change_judge(arena, file->rules, &own->items[i], &key) == CHANGE_DANGEROUS;
        changes_add(arena, is_dangerous ? &dangerous : &rest, &own->items[i]);
        if (is_dangerous && record->named.count < NAMED_MAX &&
            !list_has(strings_list(&record->named), key))
            strings_add(arena, &record->named, key);
    }
    uint64_t hash = hash_of(&dangerous), before = record->held;
    bool discarded = hash && hash == before && !dropped_is_pending(store, path);
    if (discarded || (!hash && before))
        remove_rows(store, path);
    else if (hash && (hash != before || document_is_toml(path)))
        why = save_row(file, &dangerous);
    if (why)
        hutch_say(store->editor.h, HUTCH_WARNING, "%s: hutch review cannot list its keys: %s", path,
                  why);
    bool removes = discarded || (hash && file->is_strict && !why);
    record->held = removes || why ? 0 : hash;
    if (discarded)
        record->named = (struct strings){0};
    if (removes)
        *own = rest;
    return removes;
}
