/* XML as Maven's settings use it. Attributes are left out, text keeps its entities, and an object
 * may repeat a key. */
#include <string.h>

#include "settings.h"

struct reader {
    struct arena *arena;
    struct json *open[SETTINGS_DEPTH_MAX + 1];
    size_t depth;
    struct buffer text; /* since the last tag */
};

static const char *after(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : NULL;
}

static const char *read_cdata(struct reader *in, const char *text)
{
    const char *end = after(text, "]]>");
    for (; end && text < end - strlen("]]>"); text++)
        buffer_add_text(&in->text, *text == '&'   ? "&amp;"
                                   : *text == '<' ? "&lt;"
                                                  : (char[]){*text, '\0'});
    return end;
}

static void close_element(struct reader *in)
{
    struct json *element = in->open[in->depth--];
    if (!element->first) {
        element->type = JSON_STRING;
        element->text = text_trim(in->arena, buffer_text(&in->text));
    }
}

/* Reads what follows a "<", and returns where that ends; or NULL. */
static const char *read_tag(struct reader *in, const char *text)
{
    bool closing = *text == '/';
    const char *name = arena_copy(in->arena, text + closing, strcspn(text + closing, " \t\r\n/>"));
    const char *end = after(text, ">");
    struct json *parent = in->open[in->depth];
    if (!end || !*name)
        return NULL;
    if (closing) {
        if (!text_equal(parent->key, name))
            return NULL;
        close_element(in);
    } else if (end[-2] != '/') {
        if (in->depth == SETTINGS_DEPTH_MAX)
            return NULL;
        /* The documents that are read into one tree share their outermost element. */
        struct json *element = in->depth ? settings_add(in->arena, parent, name, JSON_OBJECT)
                                         : settings_member(in->arena, parent, name, JSON_OBJECT);
        in->open[++in->depth] = element;
    }
    buffer_drop(&in->text, in->text.size);
    return end;
}

static const char *read_piece(struct reader *in, const char *text)
{
    if (*text != '<') {
        size_t length = strcspn(text, "<");
        buffer_add(&in->text, text, length);
        return text + length;
    }
    if (text_after(text, "<!--"))
        return after(text + strlen("<!--"), "-->");
    if (text_after(text, "<![CDATA["))
        return read_cdata(in, text + strlen("<![CDATA["));
    return text[1] == '?' || text[1] == '!' ? after(text, ">") : read_tag(in, text + 1);
}

static const char *read_xml(struct arena *arena, const char *text, struct json *root)
{
    struct reader in = {arena, {root}};
    for (const char *next; *text && (next = read_piece(&in, text));)
        text = next;
    buffer_free(&in.text);
    return *text || in.depth > 0 ? text : NULL;
}

static void write_xml(struct buffer *out, const struct json *parent)
{
    JSON_EACH (element, parent) {
        buffer_printf(out, "<%s>%s", element->key, element->text ? element->text : "\n");
        write_xml(out, element);
        buffer_printf(out, "</%s>\n", element->key);
    }
}

const struct format format_xml = {"xml", read_xml, write_xml};
