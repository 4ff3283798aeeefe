#include "document.h"

#include <fcntl.h>
#include <time.h>

#include "common/tree.h"
#include "disk.h"

enum { DOCUMENT_MAX = 64 * 1024 * 1024 };

bool document_is_toml(const char *name)
{
    return text_ends(name, ".toml");
}

struct document document_empty(const char *name)
{
    const char *text = strstr(path_name(name), ".json") ? "{}\n" : "";
    return (struct document){name, text, strlen(text), 0};
}

bool document_equal(const struct document *a, const struct document *b)
{
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

const char *document_read_fd(struct arena *arena, int fd, struct document *document)
{
    struct stat status;
    if (fd == -ENOENT)
        return NULL;
    if (fd < 0 && fd != -ELOOP && fd != -ENXIO)
        return strerror(-fd);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return "not a regular file";
    char *text = NULL;
    size_t size = 0;
    int result = status.st_size > DOCUMENT_MAX
                     ? -EFBIG
                     : file_read_fd(arena, fd, DOCUMENT_MAX, &text, &size);
    if (result < 0)
        return result == -EFBIG ? "over 64 MiB" : strerror(-result);
    *document = (struct document){document->name, text, size, disk_stamp(&status)};
    return NULL;
}

const char *document_read(struct arena *arena, const char *path, struct document *document)
{
    auto_close int fd = tree_open(AT_FDCWD, path, O_RDONLY);
    return document_read_fd(arena, fd < 0 ? -errno : fd, document);
}

const char *document_create(const char *path)
{
    int result = disk_stamp_at(path, AT_SYMLINK_NOFOLLOW)
                     ? 0
                     : disk_write_text(path, document_empty(path).text, 0);
    return result < 0 ? strerror(-result) : NULL;
}

const char *document_save(struct document *document)
{
    struct stat status;
    struct content content = {.text = document->text, .size = document->size};
    if (lstat(document->name, &status) == 0 && S_ISREG(status.st_mode))
        content.mode = status.st_mode & ACCESSPERMS;
    /* An agent notices a new login by the file's time. */
    clock_gettime(CLOCK_REALTIME, &content.modified);
    int result = disk_write(document->name, content, DISK_DURABLE, &document->stamp);
    return result < 0 ? strerror(-result) : NULL;
}

static const char *run_toml(const struct editor *editor, const char *verb, const char *input,
                            const char **why)
{
    const char *output = NULL, *errors = NULL;
    struct hutch_program program = {.argv = LIST(editor->toml_program, verb), .input = input};
    int32_t status = hutch_run(editor->h, &program, &output, &errors);
    if (status == 0)
        return output;
    if (status < 0)
        *why = arena_printf(editor->arena, "run %s: %s", editor->toml_program, strerror(-status));
    else
        *why = status == 1 ? text_trim(editor->arena, errors) : "the TOML parser gave up";
    return NULL;
}

struct json *document_parse(const struct editor *editor, const struct document *document,
                            const char **why)
{
    const char *text = document->text;
    if (strlen(text) != document->size) {
        *why = "it is not text";
        return NULL;
    }
    if (json_is_blank(text, document->size))
        text = "{}";
    else if (document_is_toml(document->name))
        text = run_toml(editor, "read", text, why);
    if (!text)
        return NULL;

    struct json_error error = {0};
    struct json *root = json_parse(editor->arena, text, strlen(text), &error);
    if (root && root->type == JSON_OBJECT)
        return root;
    if (root || document_is_toml(document->name))
        *why = root ? "it is not an object" : error.message;
    else
        *why = arena_printf(editor->arena, "line %u: %s", error.place.line, error.message);
    return NULL;
}

static const char *edit_toml(const struct editor *editor, const char *text,
                             const struct changes *changes, const char **why)
{
    auto_buffer struct buffer request = {0};
    buffer_add_text(&request, "{\"text\":");
    buffer_add_json(&request, text);
    buffer_add_text(&request, ",\"changes\":");
    changes_write(&request, changes);
    buffer_add_text(&request, "}");
    return run_toml(editor, "edit", request.bytes, why);
}

/* Keeps the indentation of the file's second line. */
static const char *write_json(struct arena *arena, const char *old, const struct json *tree)
{
    const char *second = strchr(old, '\n');
    size_t indent = second ? strspn(second + 1, " ") : 0;
    auto_buffer struct buffer out = {0};
    json_write(&out, tree, indent > 0 && indent <= 8 ? (unsigned)indent : 2);
    return arena_printf(arena, "%s\n", out.bytes);
}

const char *document_edit(const struct editor *editor, struct document *document, struct json *tree,
                          const struct changes *changes)
{
    struct changes made = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (change_apply(editor->arena, tree, &changes->items[i]))
            changes_add(editor->arena, &made, &changes->items[i]);
    if (made.count == 0)
        return NULL;
    const char *why = NULL;
    const char *text = document_is_toml(document->name)
                           ? edit_toml(editor, document->text, &made, &why)
                           : write_json(editor->arena, document->text, tree);
    if (text)
        *document = (struct document){document->name, text, strlen(text), 0};
    return why;
}

const char *document_change(const struct editor *editor, struct document *document,
                            const struct changes *changes)
{
    const char *why = NULL;
    struct json *tree = changes->count ? document_parse(editor, document, &why) : NULL;
    return tree ? document_edit(editor, document, tree, changes) : why;
}

bool document_loses_comments(const struct document *document)
{
    bool quoted = false;
    for (size_t i = 0; i < document->size && !document_is_toml(document->name); i++) {
        if (document->text[i] == '/' && !quoted)
            return true;
        quoted ^= document->text[i] == '"';
        i += document->text[i] == '\\';
    }
    return false;
}
