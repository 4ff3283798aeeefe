#include "lines.h"

#include <string.h>

#include "helpers/ini.h"
#include "settings.h"

static struct json *new_object(struct arena *arena)
{
    return settings_add(arena, &(struct json){0}, NULL, JSON_OBJECT);
}

static char *replace_all(char *text, char from, char to)
{
    for (char *at = text; (at = strchr(at, from));)
        *at = to;
    return text;
}

struct json *lines_ini(struct arena *arena, const char *text, size_t size, struct json_error *error)
{
    struct ini ini = {0};
    unsigned broken = ini_parse(arena, arena_copy(arena, text, size), &ini);
    if (broken) {
        *error = (struct json_error){{broken, 1}, "expected a section or a setting"};
        return NULL;
    }
    struct json *root = new_object(arena);
    for (size_t i = 0; i < ini.count; i++) {
        const struct ini_entry *entry = &ini.entries[i];
        struct json *section = settings_member(arena, root, entry->section, JSON_OBJECT);
        if (entry->key)
            settings_put(arena, section, replace_all(arena_strdup(arena, entry->key), '_', '-'),
                         replace_all(text_trim(arena, entry->value), '\n', ' '));
    }
    return root;
}

/* npm takes a quoted value whole, and ends any other at a comment. */
static const char *unquote(struct arena *arena, char *value)
{
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0])
        return arena_copy(arena, value + 1, length - 2);
    value[strcspn(value, ";#")] = '\0';
    return text_trim(arena, value);
}

/* npm takes a lone key as a switch that is on. */
static void read_pair(struct arena *arena, char *line, struct json *section)
{
    const char *key = unquote(arena, text_trim(arena, strsep(&line, "=")));
    const char *value = line ? unquote(arena, text_trim(arena, line)) : "true";
    if (!text_ends(key, "[]")) {
        settings_put(arena, section, key, value);
        return;
    }
    key = arena_copy(arena, key, strlen(key) - strlen("[]"));
    settings_add(arena, settings_member(arena, section, key, JSON_ARRAY), NULL, JSON_STRING)->text =
        value;
}

struct json *lines_env(struct arena *arena, const char *text, size_t size, struct json_error *error)
{
    (void)error;
    struct strings lines = text_split(arena, arena_copy(arena, text, size), "\r\n");
    struct json *root = new_object(arena), *section = root;
    for (size_t i = 0; i < lines.count; i++) {
        char *line = text_trim(arena, lines.items[i]);
        if (*line == '[') {
            const char *name = arena_copy(arena, line + 1, strcspn(line + 1, "]"));
            section = settings_member(arena, root, name, JSON_OBJECT);
        } else if (!strchr("#;=", *line)) {
            read_pair(arena, line, section);
        }
    }
    return root;
}

static const char *take_word(struct arena *arena, const char **at)
{
    const char *start = *at + strspn(*at, " \t");
    bool quoted = *start == '"';
    size_t length = strcspn(start + quoted, quoted ? "\"" : " \t");
    *at = start + quoted + length + (quoted && start[1 + length]);
    return arena_copy(arena, start + quoted, length);
}

struct json *lines_yarnrc(struct arena *arena, const char *text, size_t size,
                          struct json_error *error)
{
    (void)error;
    struct strings lines = text_split(arena, arena_copy(arena, text, size), "\r\n");
    struct json *root = new_object(arena);
    for (size_t i = 0; i < lines.count; i++) {
        const char *at = lines.items[i], *key = take_word(arena, &at);
        if (!strchr("#", *key))
            settings_put(arena, root, key, take_word(arena, &at));
    }
    return root;
}
