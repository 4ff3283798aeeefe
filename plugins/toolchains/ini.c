/* Lines of KEY=VALUE under [sections]: "ini" as pip reads it, and "env" as npm and Go do. */
#include "helpers/ini.h"

#include <string.h>

#include "settings.h"

static char *replace_all(char *text, char from, char to)
{
    for (char *at = text; (at = strchr(at, from));)
        *at = to;
    return text;
}

static const char *read_ini(struct arena *arena, const char *text, struct json *root)
{
    struct ini ini = {0};
    unsigned broken = ini_parse(arena, text, &ini);
    for (unsigned line = 1; line < broken && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    for (size_t i = 0; i < ini.count; i++) {
        const struct ini_entry *entry = &ini.entries[i];
        struct json *section = settings_member(arena, root, entry->section, JSON_OBJECT);
        if (entry->key)
            settings_put(arena, section, replace_all(arena_strdup(arena, entry->key), '_', '-'),
                         replace_all(text_trim(arena, entry->value), '\n', ' '));
    }
    return broken ? text : NULL;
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

/* Both programs pass over a line that makes no sense. */
static const char *read_env(struct arena *arena, const char *text, struct json *root)
{
    struct strings lines = text_split(arena, text, "\r\n");
    struct json *section = root;
    for (size_t i = 0; i < lines.count; i++) {
        char *value = text_trim(arena, lines.items[i]);
        if (*value == '[') {
            const char *name = arena_copy(arena, value + 1, strcspn(value + 1, "]"));
            section = settings_member(arena, root, name, JSON_OBJECT);
        } else if (!strchr("#;=", *value) && strchr(value, '=')) {
            const char *key = text_trim(arena, strsep(&value, "="));
            settings_put(arena, section, key, unquote(arena, text_trim(arena, value)));
        }
    }
    return NULL;
}

static void write_lines(struct buffer *out, const struct json *section)
{
    JSON_EACH (member, section)
        if (member->text)
            buffer_printf(out, "%s=%s\n", member->key, member->text);
    JSON_EACH (member, section) {
        if (!member->text) {
            buffer_printf(out, "[%s]\n", member->key);
            write_lines(out, member);
        }
    }
}

const struct format format_ini = {"ini", read_ini, write_lines};
const struct format format_env = {"env", read_env, write_lines};
