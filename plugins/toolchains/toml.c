/* TOML. Numbers, dates and booleans stay as they are spelt, and a key given again replaces. */
#include <stdlib.h>
#include <string.h>

#include "settings.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct reader {
    struct arena *arena;
    const char *at;
};

static bool take(struct reader *in, const char *word)
{
    in->at += strspn(in->at, " \t");
    const char *after = text_after(in->at, word);
    in->at = after ? after : in->at;
    return after;
}

/* Skips comments too, and says whether text is left. */
static bool skip_lines(struct reader *in)
{
    while (*(in->at += strspn(in->at, " \t\r\n")) == '#')
        in->at += strcspn(in->at, "\r\n");
    return *in->at;
}

/* Reads what follows a backslash. Only ASCII can be spelt by its code. */
static bool read_escape(struct reader *in, struct buffer *text)
{
    static const char names[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    const char *name = *in->at ? strchr(names, *in->at) : NULL;
    size_t space = strspn(in->at, " \t\r\n");
    size_t digits = *in->at == 'u' ? 4 : *in->at == 'U' ? 8 : 0;
    if (name) {
        buffer_add(text, &meanings[name - names], 1);
    } else if (digits && strspn(in->at + 1, "0123456789abcdefABCDEF") >= digits) {
        unsigned long code = strtoul(arena_copy(in->arena, in->at + 1, digits), NULL, 16);
        buffer_printf(text, "%c", code > 0 && code < 0x80 ? (int)code : '?');
    } else if (space == 0) {
        return false;
    }
    in->at += space ? space : digits + 1;
    return true;
}

static const char *read_string(struct reader *in)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'", NULL};
    const char *const *quote = quotes;
    while (*quote && !take(in, *quote))
        quote++;
    if (!*quote)
        return NULL;
    size_t width = strlen(*quote);
    if (width > 1)
        in->at += text_after(in->at, "\r\n") ? 2 : *in->at == '\n';
    auto_buffer struct buffer text = {0};
    /* A long string may end with quotes of its own. */
    while (!text_after(in->at, *quote) || (width > 1 && in->at[width] == **quote)) {
        char c = *in->at;
        if (!c || (width == 1 && c == '\n'))
            return NULL;
        in->at++;
        if (c != '\\' || **quote == '\'')
            buffer_add(&text, &c, 1);
        else if (!read_escape(in, &text))
            return NULL;
    }
    in->at += width;
    return arena_copy(in->arena, text.bytes, text.size);
}

static const char *read_name(struct reader *in)
{
    in->at += strspn(in->at, " \t");
    size_t length = strspn(in->at, BARE_KEY);
    in->at += length;
    return length ? arena_copy(in->arena, in->at - length, length) : read_string(in);
}

/* An array of tables stands for its last. */
static struct json *table_named(struct reader *in, struct json *parent, const char *name)
{
    struct json *last = NULL, *array = json_get(parent, name);
    JSON_EACH (item, array)
        last = item;
    if (last && !last->key && last->type == JSON_OBJECT)
        return last;
    return settings_member(in->arena, parent, name, JSON_OBJECT);
}

/* Reads a dotted key: moves `table` down to where it belongs, and returns its last name. */
static const char *read_key(struct reader *in, struct json **table, unsigned *depth)
{
    const char *name = read_name(in);
    for (; name && ++*depth <= SETTINGS_DEPTH_MAX; name = read_name(in)) {
        if (!take(in, "."))
            return name;
        *table = table_named(in, *table, name);
    }
    return NULL;
}

static bool read_value(struct reader *in, struct json *value, unsigned depth);

static bool read_pair(struct reader *in, struct json *table, unsigned depth)
{
    const char *name = read_key(in, &table, &depth);
    return name && take(in, "=") &&
           read_value(in, settings_member(in->arena, table, name, JSON_NULL), depth);
}

static bool read_items(struct reader *in, struct json *parent, const char *end, unsigned depth)
{
    while (depth <= SETTINGS_DEPTH_MAX && skip_lines(in)) {
        if (take(in, end))
            return true;
        bool good = parent->type == JSON_OBJECT
                        ? read_pair(in, parent, depth)
                        : read_value(in, settings_add(in->arena, parent, NULL, JSON_NULL), depth);
        if (!good || !skip_lines(in))
            return false;
        if (!take(in, ","))
            return take(in, end);
    }
    return false;
}

static bool read_value(struct reader *in, struct json *value, unsigned depth)
{
    if (take(in, "[")) {
        value->type = JSON_ARRAY;
        return read_items(in, value, "]", depth + 1);
    }
    if (take(in, "{")) {
        value->type = JSON_OBJECT;
        return read_items(in, value, "}", depth);
    }
    size_t length = strspn(in->at, BARE_KEY "+.: ");
    value->type = length ? JSON_NUMBER : JSON_STRING;
    value->text =
        length ? text_trim(in->arena, arena_copy(in->arena, in->at, length)) : read_string(in);
    in->at += length;
    return value->text;
}

/* Reads what follows the first "[" of a header, and returns its table. */
static struct json *read_header(struct reader *in, struct json *table, unsigned *depth)
{
    bool array = take(in, "[");
    *depth = array;
    const char *name = read_key(in, &table, depth);
    if (!name || !take(in, array ? "]]" : "]"))
        return NULL;
    table = settings_member(in->arena, table, name, array ? JSON_ARRAY : JSON_OBJECT);
    return array ? settings_add(in->arena, table, NULL, JSON_OBJECT) : table;
}

static const char *read_toml(struct arena *arena, const char *text, struct json *root)
{
    struct reader in = {arena, text};
    struct json *table = root;
    unsigned depth = 0;
    while (skip_lines(&in)) {
        const char *start = in.at;
        bool good = take(&in, "[") ? (table = read_header(&in, root, &depth)) != NULL
                                   : read_pair(&in, table, depth);
        in.at += strspn(in.at, " \t");
        if (!good || !strchr("#\r\n", *in.at))
            return *in.at ? in.at : start;
    }
    return NULL;
}

static void write_string(struct buffer *out, const char *text)
{
    buffer_add_text(out, "\"");
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || strchr("\"\\\177", *text))
            buffer_printf(out, "\\u%04X", (unsigned)*text);
        else
            buffer_add(out, text, 1);
    }
    buffer_add_text(out, "\"");
}

static void write_value(struct buffer *out, const struct json *value)
{
    if (value->key) {
        write_string(out, value->key);
        buffer_add_text(out, " = ");
    }
    if (value->type == JSON_STRING) {
        write_string(out, value->text);
    } else if (value->text) {
        buffer_add_text(out, value->text);
    } else {
        buffer_add_text(out, value->type == JSON_ARRAY ? "[" : "{");
        JSON_EACH (item, value) {
            write_value(out, item);
            buffer_add_text(out, item->next ? ", " : "");
        }
        buffer_add_text(out, value->type == JSON_ARRAY ? "]" : "}");
    }
}

static void write_members(struct buffer *out, const struct json *table, bool top)
{
    JSON_EACH (member, table) {
        if (!top || member->type != JSON_OBJECT) {
            write_value(out, member);
            buffer_add_text(out, "\n");
        }
    }
}

static void write_toml(struct buffer *out, const struct json *root)
{
    write_members(out, root, true);
    JSON_EACH (table, root) {
        if (table->type == JSON_OBJECT) {
            buffer_add_text(out, "[");
            write_string(out, table->key);
            buffer_add_text(out, "]\n");
            write_members(out, table, false);
        }
    }
}

const struct format format_toml = {"toml", read_toml, write_toml};
