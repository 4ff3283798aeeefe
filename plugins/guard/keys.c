#include "keys.h"

#include "helpers/git_repository.h"

enum { KEYS_SHOWN_MAX = 10, EVENTS_MAX = 200 };

struct table keys_table(struct arena *arena, const char *text)
{
    struct git_config config = {0};
    git_config_parse(arena, text, strlen(text), &config, NULL);
    return table_make(arena, &config);
}

static const char *row_text(struct arena *arena, const struct held_rows *rows, const char *path,
                            enum held_verdict verdict)
{
    char *text = NULL;
    for (const struct held_row *row = rows->items; row && row < rows->items + rows->count; row++)
        if (row->kind == HELD_GIT_KEYS && row->verdict == verdict && text_equal(row->path, path))
            file_read(arena, row->content, 0, GIT_CONFIG_MAX, &text, NULL);
    return text ? text : "";
}

struct table keys_of_row(struct arena *arena, const struct held_rows *rows, const char *path,
                         enum held_verdict verdict)
{
    return keys_table(arena, row_text(arena, rows, path, verdict));
}

int keys_save(const struct scope *scope, const char *path, const char *text,
              const char *const *keys)
{
    auto_arena struct arena arena = {0};
    struct held held = held_of(scope);
    held.arena = &arena;
    struct held_rows rows;
    held_list(&held, &rows);
    const char *old = row_text(&arena, &rows, path, HELD_PENDING);
    const char *new = merge_undo(&arena, text, old, keys);
    if (!new)
        return -EBADMSG;
    if (keys_table(&arena, new).count == 0)
        return *old ? held_forget(&held, path) : 0;
    struct held_row row = {HELD_GIT_KEYS, path, "git settings that changed during a run"};
    return held_save_bytes(&held, &row, new, strlen(new), 0600);
}

/* A submodule's git folder may name the work tree whose `.git` points to it, by a plain path. */
const char *keys_work_tree(const struct scope *scope, const char *path, const char *text)
{
    auto_arena struct arena scratch = {0};
    struct arena *arena = &scratch;
    struct git_config config = {0};
    git_config_parse(arena, text, strlen(text), &config, NULL);
    const char *value = git_config_get(&config, "core.worktree"),
               *folder = path_parent(arena, path);
    if (!value)
        return NULL;
    const char *rest = value;
    while (text_after(rest, "../"))
        rest += 3;
    const char *top = path_clean(arena, value[0] == '/' ? value : path_join(arena, folder, value));
    const char *back = git_pointer_read(arena, path_join(arena, top, ".git"), "gitdir: ");
    bool plain = !strstr(rest, "..") && text_equal(top, path_real(arena, top));
    /* `git rm` leaves the setting behind. */
    bool removed = !path_exists(top) && strstr(folder, "/modules/");
    bool allowed = plain && (text_equal(back, folder) || removed) && is_exposed(scope, top);
    return allowed ? arena_strdup(scope->arena, value) : NULL;
}

const char *key_shown(struct arena *arena, const char *key)
{
    const char *scheme = strstr(key, "://"), *end = scheme ? strrchr(scheme, '@') : NULL;
    return end ? arena_printf(arena, "%.*s://***%s", (int)(scheme - key), key, end) : key;
}

const char *keys_announce(const struct scope *scope, const char *path, const char *action,
                          const struct strings *keys)
{
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer phrase = {0};
    for (size_t i = 0; i < keys->count && i < EVENTS_MAX; i++) {
        const char *key = key_shown(&scratch, keys->items[i]);
        if (action)
            emit(scope, path, action, key);
        if (i < KEYS_SHOWN_MAX)
            buffer_printf(&phrase, i > 0 ? ", %.100s" : "%.100s", key);
    }
    if (keys->count > KEYS_SHOWN_MAX)
        buffer_printf(&phrase, " and %zu more", keys->count - KEYS_SHOWN_MAX);
    return arena_strdup(scope->arena, buffer_text(&phrase));
}
