#include "helpers/ini.h"

#include <ctype.h>
#include <string.h>

#include "helpers/buffer.h"
#include "helpers/text.h"

struct reader {
    struct arena *arena;
    struct ini ini;
    const char *section;
    struct buffer value; /* of the last entry, while `open` */
    bool open;
    size_t indent; /* of that entry's key */
};

static void close_value(struct reader *in)
{
    if (in->open)
        in->ini.entries[in->ini.count - 1].value =
            arena_copy(in->arena, in->value.bytes, in->value.size);
    buffer_free(&in->value);
    in->open = false;
}

static bool read_section(struct reader *in, const char *line)
{
    const char *end = strchr(line, ']');
    if (!end || end == line + 1)
        return false;
    in->section = arena_copy(in->arena, line + 1, (size_t)(end - line) - 1);
    ARENA_PUSH(in->arena, in->ini.entries, in->ini.count)->section = in->section;
    return true;
}

static bool read_setting(struct reader *in, char *line)
{
    size_t length = strcspn(line, "=:");
    if (!in->section || length == 0 || !line[length])
        return false;
    line[length] = '\0';
    for (char *letter = line; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    *ARENA_PUSH(in->arena, in->ini.entries, in->ini.count) =
        (struct ini_entry){in->section, text_trim(in->arena, line), NULL};
    buffer_add_text(&in->value, text_trim(in->arena, line + length + 1));
    in->open = true;
    return true;
}

static bool read_line(struct reader *in, const char *raw)
{
    char *line = text_trim(in->arena, raw);
    size_t indent = strspn(raw, " \t");
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (in->open && indent > in->indent) {
        buffer_printf(&in->value, "\n%s", line);
        return true;
    }
    close_value(in);
    in->indent = indent;
    return *line == '[' ? read_section(in, line) : read_setting(in, line);
}

unsigned ini_parse(struct arena *arena, const char *text, struct ini *ini)
{
    struct reader in = {.arena = arena};
    for (unsigned number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        if (!read_line(&in, arena_copy(arena, text, length)))
            return number;
        text += length;
        text += text_after(text, "\r\n") ? 2 : *text != '\0';
    }
    close_value(&in);
    *ini = in.ini;
    return 0;
}

const char *ini_get(const struct ini *ini, const char *section, const char *key)
{
    const char *value = NULL;
    for (size_t i = 0; i < ini->count; i++)
        if (text_equal(ini->entries[i].section, section) && text_equal(ini->entries[i].key, key))
            value = ini->entries[i].value;
    return value && *value ? value : NULL;
}
