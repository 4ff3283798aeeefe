#include "formats.h"

#include <string.h>

#include "helpers/text.h"
#include "lines.h"

static void write_lines(struct buffer *out, const struct json *section)
{
    JSON_EACH (member, section) {
        if (member->text)
            buffer_printf(out, "%s=%s\n", member->key, member->text);
        JSON_EACH (item, member->type == JSON_ARRAY ? member : NULL)
            buffer_printf(out, "%s[]=%s\n", member->key, item->text);
    }
    JSON_EACH (member, section) {
        if (member->type == JSON_OBJECT) {
            buffer_printf(out, "[%s]\n", member->key);
            write_lines(out, member);
        }
    }
}

/* The readers of YAML and of yarn's file give numbers and switches as strings. */
static void write_scalar(struct buffer *out, const struct json *value)
{
    const char *text = json_string(value);
    bool number = text && *text && !text[strspn(text, "0123456789")];
    if (number || (text && list_has(LIST("true", "false"), text)))
        buffer_add_text(out, text);
    else
        json_write(out, value, 0);
}

static void write_yarnrc(struct buffer *out, const struct json *root)
{
    JSON_EACH (member, root) {
        buffer_add_json(out, member->key);
        buffer_add_text(out, " ");
        write_scalar(out, member);
        buffer_add_text(out, "\n");
    }
}

/* Bundler has a reader of its own, which knows no quoted key. RubyGems' knows only block lists. */
static void write_yaml(struct buffer *out, const struct json *root)
{
    JSON_EACH (member, root) {
        buffer_printf(out, "%s:", member->key);
        JSON_EACH (item, member->type == JSON_ARRAY ? member : NULL) {
            buffer_add_text(out, "\n- ");
            json_write(out, item, 0);
        }
        if (member->type != JSON_ARRAY) {
            buffer_add_text(out, " ");
            write_scalar(out, member);
        }
        buffer_add_text(out, "\n");
    }
}

static void write_json(struct buffer *out, const struct json *root)
{
    json_write(out, root, 2);
}

static void write_toml_string(struct buffer *out, const char *text)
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

static void write_toml_value(struct buffer *out, const struct json *value)
{
    if (value->key) {
        write_toml_string(out, value->key);
        buffer_add_text(out, " = ");
    }
    if (value->type == JSON_STRING) {
        write_toml_string(out, value->text);
    } else if (value->text) {
        buffer_add_text(out, value->text);
    } else {
        buffer_add_text(out, value->type == JSON_ARRAY ? "[" : "{");
        JSON_EACH (item, value) {
            write_toml_value(out, item);
            buffer_add_text(out, item->next ? ", " : "");
        }
        buffer_add_text(out, value->type == JSON_ARRAY ? "]" : "}");
    }
}

static void write_toml_members(struct buffer *out, const struct json *table, bool top)
{
    JSON_EACH (member, table) {
        if (!top || member->type != JSON_OBJECT) {
            write_toml_value(out, member);
            buffer_add_text(out, "\n");
        }
    }
}

static void write_toml(struct buffer *out, const struct json *root)
{
    write_toml_members(out, root, true);
    JSON_EACH (table, root) {
        if (table->type == JSON_OBJECT) {
            buffer_add_text(out, "[");
            write_toml_string(out, table->key);
            buffer_add_text(out, "]\n");
            write_toml_members(out, table, false);
        }
    }
}

static void write_xml_text(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("&<>\"", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add(out, text, 1);
    }
}

static void write_xml(struct buffer *out, const struct json *parent)
{
    JSON_EACH (element, parent) {
        if (element->key[0] == '@')
            continue;
        buffer_printf(out, "<%s", element->key);
        JSON_EACH (attribute, element) {
            if (attribute->key[0] == '@' && attribute->text) {
                buffer_printf(out, " %s=\"", attribute->key + 1);
                write_xml_text(out, attribute->text);
                buffer_add_text(out, "\"");
            }
        }
        buffer_add_text(out, ">");
        write_xml_text(out, element->text ? element->text : "\n");
        write_xml(out, element);
        buffer_printf(out, "</%s>\n", element->key);
    }
}

const struct format *format_named(const char *name)
{
    static const struct format formats[] = {
        {"env", lines_env, write_lines},        {"ini", lines_ini, write_lines},
        {"json", json_parse, write_json},       {"toml", NULL, write_toml},
        {"xml", NULL, write_xml, true},         {"yaml", NULL, write_yaml},
        {"yarnrc", lines_yarnrc, write_yarnrc}, {0},
    };
    const struct format *format = formats;
    while (format->name && !text_equal(format->name, name))
        format++;
    return format->name ? format : NULL;
}
