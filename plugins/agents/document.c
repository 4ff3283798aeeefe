#include "document.h"

static bool is_toml(const char *name)
{
    return text_ends(name, ".toml");
}

struct document document_empty(const char *name)
{
    const char *text = is_toml(name) ? "" : "{}\n";
    return (struct document){name, text, strlen(text)};
}

bool document_equal(const struct document *a, const struct document *b)
{
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

static const char *run_toml(hutch *h, const char *verb, const char *input, const char **why)
{
    const char *program = hutch_format(h, "%s/edit-toml", hutch_fact(h, "data"));
    const char *output = NULL, *errors = NULL;
    int32_t status = hutch_run(
        h, &(struct hutch_program){.argv = LIST(program, verb), .input = input}, &output, &errors);
    if (status == 0)
        return output;
    if (status < 0)
        *why = hutch_format(h, "run %s: %s", program, strerror(-status));
    else
        *why = status == 1 ? text_trim(hutch_arena(h), errors) : "the TOML parser gave up";
    return NULL;
}

struct json *document_parse(hutch *h, const struct document *document, const char **why)
{
    const char *text = document->text;
    if (strlen(text) != document->size) {
        *why = "it is not text";
        return NULL;
    }
    if (json_is_blank(text, document->size))
        text = "{}";
    else if (is_toml(document->name))
        text = run_toml(h, "read", text, why);
    if (!text)
        return NULL;

    struct json_error error = {0};
    struct json *root = json_parse(hutch_arena(h), text, strlen(text), &error);
    if (root && root->type == JSON_OBJECT)
        return root;
    if (root || is_toml(document->name))
        *why = root ? "it is not an object" : error.message;
    else
        *why = hutch_format(h, "line %u: %s", error.place.line, error.message);
    return NULL;
}

static const char *edit_toml(hutch *h, const char *text, const struct changes *changes,
                             const char **why)
{
    auto_buffer struct buffer request = {0};
    buffer_add_text(&request, "{\"text\":");
    buffer_add_json(&request, text);
    buffer_add_text(&request, ",\"changes\":");
    changes_write(&request, changes);
    buffer_add_text(&request, "}");
    return run_toml(h, "edit", request.bytes, why);
}

/* Keeps the indentation of the file's second line. */
static const char *write_json(hutch *h, const char *old, const struct json *tree)
{
    const char *second = strchr(old, '\n');
    size_t indent = second ? strspn(second + 1, " ") : 0;
    auto_buffer struct buffer out = {0};
    json_write(&out, tree, indent > 0 && indent <= 8 ? (unsigned)indent : 2);
    return hutch_format(h, "%s\n", out.bytes);
}

const char *document_edit(hutch *h, struct document *document, const struct changes *changes)
{
    const char *why = NULL;
    struct json *tree = changes->count ? document_parse(h, document, &why) : NULL;
    if (!tree)
        return why;
    struct changes made = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (change_apply(hutch_arena(h), tree, &changes->items[i]))
            changes_add(hutch_arena(h), &made, &changes->items[i]);
    if (made.count == 0)
        return NULL;
    const char *text = is_toml(document->name) ? edit_toml(h, document->text, &made, &why)
                                               : write_json(h, document->text, tree);
    if (text)
        *document = (struct document){document->name, text, strlen(text)};
    return why;
}

bool document_loses_comments(const struct document *document)
{
    bool quoted = false;
    for (size_t i = 0; i < document->size && !is_toml(document->name); i++) {
        if (document->text[i] == '/' && !quoted)
            return true;
        quoted ^= document->text[i] == '"';
        i += document->text[i] == '\\';
    }
    return false;
}
