#include "xml_tree.h"

#include <expat.h>
#include <limits.h>
#include <string.h>

#include "helpers/text.h"

struct element {
    struct json *value;
    struct json **end; /* where its next member goes */
    bool holds_elements;
};

struct reader {
    struct arena *arena;
    XML_Parser parser;
    struct element open[JSON_DEPTH_MAX + 1];
    size_t depth;
    struct buffer text; /* since the last tag */
    bool too_deep;
};

static struct json_place place_of(XML_Parser parser)
{
    return (struct json_place){(unsigned)XML_GetCurrentLineNumber(parser),
                               (unsigned)XML_GetCurrentColumnNumber(parser) + 1};
}

static struct json *add_member(struct reader *in, const char *key)
{
    struct element *parent = &in->open[in->depth];
    struct json *member = *parent->end = arena_alloc(in->arena, sizeof *member);
    struct json_place place = place_of(in->parser);
    *member = (struct json){.type = JSON_OBJECT, .key = key, .place = place, .key_place = place};
    parent->end = &member->next;
    return member;
}

static void make_string(struct json *value, const char *text)
{
    value->type = JSON_STRING;
    value->text = text;
    value->length = strlen(text);
    value->first = NULL;
}

static void open_element(void *data, const char *name, const char **attributes)
{
    struct reader *in = data;
    if (in->depth == JSON_DEPTH_MAX) {
        in->too_deep = true;
        XML_StopParser(in->parser, XML_FALSE);
        return;
    }
    struct json *value = add_member(in, arena_strdup(in->arena, name));
    in->open[in->depth++].holds_elements = true;
    in->open[in->depth] = (struct element){value, &value->first};
    for (; *attributes; attributes += 2)
        make_string(add_member(in, arena_printf(in->arena, "@%s", attributes[0])),
                    arena_strdup(in->arena, attributes[1]));
    buffer_drop(&in->text, in->text.size);
}

static void close_element(void *data, const char *name)
{
    (void)name;
    struct reader *in = data;
    if (in->too_deep) /* expat still ends the empty element that it was stopped at */
        return;
    const struct element *element = &in->open[in->depth--];
    const char *text = text_trim(in->arena, buffer_text(&in->text));
    if (!element->holds_elements && (*text || !element->value->first))
        make_string(element->value, text);
    buffer_drop(&in->text, in->text.size);
}

static void add_text(void *data, const char *text, int length)
{
    buffer_add(&((struct reader *)data)->text, text, (size_t)length);
}

struct json *xml_tree(struct arena *arena, const char *text, size_t size, struct json_error *error)
{
    struct json *root = arena_alloc(arena, sizeof *root);
    root->type = JSON_OBJECT;
    XML_Parser parser = size <= INT_MAX ? XML_ParserCreate(NULL) : NULL;
    if (!parser) {
        *error = (struct json_error){{1, 1}, "out of memory"};
        return NULL;
    }
    struct reader in = {arena, parser, {{root, &root->first}}};
    XML_SetUserData(parser, &in);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_text);
    if (XML_Parse(parser, text, (int)size, XML_TRUE) != XML_STATUS_OK) {
        *error = (struct json_error){place_of(parser),
                                     in.too_deep ? "nested more than 32 levels deep"
                                                 : XML_ErrorString(XML_GetErrorCode(parser))};
        root = NULL;
    }
    XML_ParserFree(parser);
    buffer_free(&in.text);
    return root;
}
