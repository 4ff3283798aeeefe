#include "keys.h"

#include <fcntl.h>

#include "helpers/git_config.h"

enum { SETTINGS_MAX = 64 << 20, INDENT = 2 };

static void merge_objects(struct json *into, struct json *keys)
{
    for (struct json *key = keys->first, *next = NULL; key; key = next) {
        struct json **place = &into->first;
        while (*place && !text_equal((*place)->key, key->key))
            place = &(*place)->next;
        next = key->next;
        if (*place && (*place)->type == JSON_OBJECT && key->type == JSON_OBJECT) {
            merge_objects(*place, key);
        } else {
            key->next = *place ? (*place)->next : NULL;
            *place = key;
        }
    }
}

static const char *merge_json(struct arena *arena, const char *host, const char *keys,
                              struct buffer *text)
{
    struct json_error error = {0};
    host = json_is_blank(host, strlen(host)) ? "{}" : host;
    struct json *into = json_parse(arena, host, strlen(host), &error);
    if (!into)
        return arena_printf(arena, "line %u: %s", error.place.line, error.message);
    struct json *added = json_parse(arena, keys, strlen(keys), &error);
    if (into->type != JSON_OBJECT || !added || added->type != JSON_OBJECT)
        return "it is not a JSON object";
    merge_objects(into, added);
    json_write(text, into, INDENT);
    buffer_add_text(text, text_ends(buffer_text(text), "\n") ? "" : "\n");
    return NULL;
}

static const char *merge_git(struct arena *arena, const char *host, const char *keys,
                             struct buffer *text)
{
    struct git_config old = {0}, new = {0};
    if (git_config_parse(arena, host, strlen(host), &old, NULL) < 0 ||
        git_config_parse(arena, keys, strlen(keys), &new, NULL) < 0)
        return "git could not read it";
    size_t copied = 0;
    for (size_t i = 0; i < old.count; i++) {
        if (!git_config_get(&new, old.items[i].key))
            continue;
        buffer_add(text, host + copied, old.items[i].start - copied);
        copied = old.items[i].end;
        while (text->size > 0 && strchr(" \t", text->bytes[text->size - 1]))
            text->bytes[--text->size] = '\0';
        buffer_add_text(text, text_ends(buffer_text(text), "\n") ? "" : "\n");
    }
    buffer_add_text(text, host + copied);
    buffer_printf(text, "%s%s", text->size && !text_ends(buffer_text(text), "\n") ? "\n" : "",
                  keys);
    return NULL;
}

const char *keys_merge(struct arena *arena, const struct held_row *row, struct buffer *text)
{
    char *host = arena_strdup(arena, ""), *keys = NULL;
    size_t size = 0;
    int result = file_read(arena, row->path, O_NOFOLLOW, SETTINGS_MAX, &host, &size);
    if (result == 0 || result == -ENOENT)
        result = file_read(arena, row->content, O_NOFOLLOW, SETTINGS_MAX, &keys, NULL);
    if (!keys || strlen(host) != size)
        return result < 0 ? strerror(-result) : "it is not text";
    if (row->kind == HELD_JSON_KEYS)
        return merge_json(arena, host, keys, text);
    return merge_git(arena, host, keys, text);
}
