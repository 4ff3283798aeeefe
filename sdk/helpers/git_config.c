#include "helpers/git_config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "helpers/cursor.h"
#include "helpers/file.h"

struct reader {
    struct arena *arena;
    struct cursor in;
    size_t size;
    struct git_setting header; /* what the settings under the latest header share */
};

static size_t offset(const struct reader *reader)
{
    return reader->size - reader->in.left;
}

/* CRLF and the end of the text both read as a newline. */
static char take(struct cursor *in)
{
    uint32_t byte = '\n';
    cursor_number(in, 1, &byte);
    if (byte == '\r' && in->left > 0 && in->at[0] == '\n')
        cursor_number(in, 1, &byte);
    return (char)byte;
}

static char peek(struct cursor in)
{
    return take(&in);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static void skip_line(struct cursor *in)
{
    while (take(in) != '\n')
        ;
}

/* Takes letters, digits and the characters in `also`, and adds them in lower case. */
static void take_word(struct cursor *in, const char *also, struct buffer *word)
{
    for (char c; is_letter(c = peek(*in)) || (c >= '0' && c <= '9') || strchr(also, c); take(in)) {
        char lower = is_letter(c) ? (char)(c | 0x20) : c;
        buffer_add(word, &lower, 1);
    }
}

static bool take_subsection(struct cursor *in, struct buffer *title)
{
    while (is_blank(peek(*in)))
        take(in);
    if (take(in) != '"')
        return false;
    buffer_add_text(title, ".");
    for (char c; (c = take(in)) != '"'; buffer_add(title, &c, 1)) {
        if (c == '\\')
            c = take(in);
        if (c == '\n')
            return false;
    }
    return true;
}

static int take_header(struct reader *reader)
{
    auto_buffer struct buffer title = {0};
    size_t start = offset(reader);
    take(&reader->in);
    take_word(&reader->in, "-.", &title);
    if (is_blank(peek(reader->in)) && !take_subsection(&reader->in, &title))
        return -EBADMSG;
    if (take(&reader->in) != ']' || title.size == 0)
        return -EBADMSG;
    if (title.size > GIT_HEADER_MAX)
        return -EFBIG;
    char *section = arena_strdup(reader->arena, buffer_text(&title)), *dot = strchr(section, '.');
    if (dot)
        *dot = '\0';
    reader->header = (struct git_setting){.section = section,
                                          .subsection = dot ? dot + 1 : NULL,
                                          .header_start = start,
                                          .header_end = offset(reader)};
    return 0;
}

static bool take_escape(struct cursor *in, struct buffer *value)
{
    static const char spelt[] = "ntb\\\"", meant[] = "\n\t\b\\\"";
    char c = take(in);
    const char *known = strchr(spelt, c);
    if (known)
        buffer_add(value, &meant[known - spelt], 1);
    return known || c == '\n';
}

static const char *take_value(struct reader *reader)
{
    auto_buffer struct buffer value = {0};
    size_t kept = 0; /* its length without trailing blanks */
    bool quoted = false;
    for (char c; (c = take(&reader->in)) != '\n';) {
        if (!quoted && (c == '#' || c == ';')) {
            skip_line(&reader->in);
            break;
        }
        if (!quoted && is_blank(c)) {
            buffer_add(&value, &c, value.size > 0);
            continue;
        }
        if (c == '"')
            quoted = !quoted;
        else if (c != '\\')
            buffer_add(&value, &c, 1);
        else if (!take_escape(&reader->in, &value))
            return NULL;
        kept = value.size;
    }
    return quoted ? NULL : arena_copy(reader->arena, buffer_text(&value), kept);
}

static int take_setting(struct reader *reader, struct git_config *config)
{
    auto_buffer struct buffer key = {0};
    struct git_setting setting = reader->header;
    setting.start = offset(reader);
    if (setting.header_end > 0)
        buffer_printf(&key, "%s.", setting.section);
    if (setting.subsection)
        buffer_printf(&key, "%s.", setting.subsection);
    size_t name_at = key.size;
    take_word(&reader->in, "-", &key);
    setting.key = arena_strdup(reader->arena, buffer_text(&key));
    setting.name = setting.key + name_at;

    char c = take(&reader->in);
    while (c == ' ' || c == '\t')
        c = take(&reader->in);
    if (c == '=')
        setting.value = take_value(reader);
    if (c != '\n' && !setting.value)
        return -EBADMSG;
    if (config->count >= GIT_SETTINGS_MAX)
        return -EFBIG;
    setting.end = offset(reader);
    *ARENA_PUSH(reader->arena, config->items, config->count) = setting;
    return 0;
}

static int take_item(struct reader *reader, struct git_config *config)
{
    char c = peek(reader->in);
    if (c == '[')
        return take_header(reader);
    if (is_letter(c))
        return take_setting(reader, config);
    if (c == '#' || c == ';')
        skip_line(&reader->in);
    else if (take(&reader->in) != '\n' && !is_blank(c))
        return -EBADMSG;
    return 0;
}

int git_config_parse(struct arena *arena, const char *text, size_t size, struct git_config *config,
                     unsigned *line)
{
    struct reader reader = {arena, {(const uint8_t *)text, size}, size, {.section = ""}};
    size_t before = config->count, at = size > 0 ? strnlen(text, size) : 0;
    int result = size > GIT_CONFIG_MAX ? -EFBIG : at < size ? -EBADMSG : 0;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        cursor_slice(&reader.in, 3, NULL);
    while (result == 0 && reader.in.left > 0) {
        at = offset(&reader);
        result = take_item(&reader, config);
    }
    if (result == 0)
        return 0;
    config->count = before;
    for (size_t i = 0; line && i <= at; i++)
        *line = i == 0 ? 1 : *line + (text[i - 1] == '\n');
    return result;
}

int git_config_read(struct arena *arena, const char *path, struct git_config *config)
{
    char *text = NULL;
    size_t size = 0;
    int result = file_read(arena, path, 0, GIT_CONFIG_MAX, &text, &size);
    return result < 0 ? result : git_config_parse(arena, text, size, config, NULL);
}

const char *git_config_get(const struct git_config *config, const char *key)
{
    for (size_t i = config->count; i-- > 0;)
        if (text_equal(config->items[i].key, key))
            return config->items[i].value ? config->items[i].value : "true";
    return NULL;
}

bool git_config_true(const char *value)
{
    return value && (strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
                     strcasecmp(value, "on") == 0 || strtol(value, NULL, 0) != 0);
}

bool git_same_section(const struct git_setting *a, const struct git_setting *b)
{
    return a && b && text_equal(a->section, b->section) &&
           (a->subsection == b->subsection || text_equal(a->subsection, b->subsection));
}

static void write_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            buffer_add_text(out, "\\");
        buffer_add(out, *text == '\n' ? "n" : text, 1);
    }
}

static void write_header(struct buffer *out, const struct git_setting *setting)
{
    buffer_printf(out, "[%s", setting->section);
    if (setting->subsection) {
        buffer_add_text(out, " \"");
        write_escaped(out, setting->subsection);
        buffer_add_text(out, "\"");
    }
    buffer_add_text(out, "]\n");
}

void git_config_write(struct buffer *out, const struct git_setting *setting,
                      const struct git_setting *previous)
{
    if (!git_same_section(setting, previous) && (*setting->section || setting->subsection))
        write_header(out, setting);
    buffer_printf(out, "\t%s", setting->name);
    const char *value = setting->value;
    if (value) {
        bool quoted = strpbrk(value, "#;\t\r") || value[0] == ' ' || text_ends(value, " ");
        buffer_add_text(out, quoted ? " = \"" : " = ");
        write_escaped(out, value);
        buffer_add_text(out, quoted ? "\"" : "");
    }
    buffer_add_text(out, "\n");
}
