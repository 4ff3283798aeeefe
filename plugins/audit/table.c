#include "table.h"

#include <string.h>

#include "helpers/text.h"

#define ROW "%-19.19s  %-8s  %-12s  "

void table_add_heading(struct buffer *out)
{
    buffer_printf(out, ROW "%s\n", "TIME (UTC)", "RUN", "EVENT", "DETAILS");
}

static const char *scalar(const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    return value && value->text ? value->text : "-";
}

static void add_word(struct buffer *out, const char *word)
{
    if (*word && !strpbrk(word, " \""))
        buffer_add_text(out, word);
    else
        buffer_add_json(out, word);
}

static bool is_plugin(const struct json *plan, const char *name)
{
    JSON_EACH (plugin, json_get(plan, "plugins"))
        if (text_equal(plugin->text, name))
            return true;
    return false;
}

static void add_published(struct buffer *out, const struct json *plan)
{
    const char *separator = " published=";
    JSON_EACH (port, json_get(plan, "ports")) {
        if (!text_equal(scalar(port, "kind"), "publish"))
            continue;
        buffer_printf(out, "%s%s:%s", separator, scalar(port, "inside"), scalar(port, "host"));
        separator = ",";
    }
}

/* The hosts that plugins bring would bury those that a person added. */
static void add_launch(struct buffer *out, const struct json *plan)
{
    JSON_EACH (word, json_get(plan, "command")) {
        add_word(out, word->text ? word->text : "");
        buffer_add_text(out, " ");
    }
    buffer_add_text(out, " project=");
    add_word(out, scalar(plan, "project"));
    buffer_printf(out, " network=%s", scalar(plan, "network"));
    const char *separator = " plugins=";
    JSON_EACH (plugin, json_get(plan, "plugins")) {
        buffer_printf(out, "%s%s", separator, plugin->text ? plugin->text : "");
        separator = ",";
    }
    separator = " hosts=";
    JSON_EACH (rule, json_get(plan, "rules")) {
        if (text_equal(scalar(rule, "action"), "deny") || is_plugin(plan, scalar(rule, "by")))
            continue;
        buffer_printf(out, "%s%s", separator, scalar(rule, "host"));
        separator = ",";
    }
    add_published(out, plan);
}

static void add_fields(struct buffer *out, const struct json *data)
{
    const char *separator = "";
    JSON_EACH (field, data) {
        buffer_printf(out, "%s%s=", separator, field->key ? field->key : "");
        if (json_string(field))
            add_word(out, field->text);
        else
            json_write(out, field, 0);
        separator = " ";
    }
}

void table_add_row(struct buffer *out, const struct json *record)
{
    auto_buffer struct buffer row = {0};
    const struct json *data = json_get(record, "data");
    buffer_printf(&row, ROW, scalar(record, "time"), scalar(record, "run"),
                  scalar(record, "event"));
    if (row.bytes[10] == 'T')
        row.bytes[10] = ' ';
    if (text_equal(scalar(record, "event"), "started"))
        add_launch(&row, json_get(data, "plan"));
    else
        add_fields(&row, data);
    if (json_get(record, "count") && !text_equal(scalar(record, "count"), "1"))
        buffer_printf(&row, " (%s times)", scalar(record, "count"));
    buffer_add_printable(out, row.bytes);
    buffer_add_text(out, "\n");
}
