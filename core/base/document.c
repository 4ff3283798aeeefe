#include "base/document.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"

static int read_stream(struct arena *arena, const char *path, char **text, size_t *size)
{
    /* Opening /dev/fd/N again fails for a socket, or for another user's pipe. */
    uint64_t number = 0;
    bool inherited = text_number(text_after(path, "/dev/fd/"), INT_MAX, &number);
    /* One that closes on exec is hutch's own, not the caller's. */
    if (inherited && fcntl((int)number, F_GETFD) != 0)
        return -EBADF;
    auto_close int fd =
        inherited ? fcntl((int)number, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (inherited)
        lseek(fd, 0, SEEK_SET);
    return file_read_fd(arena, fd, DOCUMENT_MAX, text, size);
}

int document_read(struct arena *arena, const char *path, unsigned flags, struct document *document)
{
    char *text = NULL;
    *document = (struct document){.path = path};
    int result = flags & DOCUMENT_STREAM
                     ? read_stream(arena, path, &text, &document->size)
                     : file_read(arena, path, flags & DOCUMENT_NO_LINK ? O_NOFOLLOW : 0,
                                 DOCUMENT_MAX, &text, &document->size);
    document->text = text;
    if (result == 0 || ((result == -ENOENT || result == -ENOTDIR) && flags & DOCUMENT_OPTIONAL))
        return 0;
    if (result == -EFBIG)
        return fail("%s: the file is larger than 1 MiB", path);
    if (result == -EINVAL)
        return fail("%s: not a regular file", path);
    if (result == -ELOOP && flags & DOCUMENT_NO_LINK)
        return fail("%s: a symbolic link is not read here; replace it with the file", path);
    return fail_with(-result, "%s", path);
}

int document_parse(struct arena *arena, struct document *document, const char *text, size_t size)
{
    if (!text)
        return 0;
    struct json_error error = {0};
    document->root = json_parse(arena, text, size, &error);
    if (!document->root)
        return json_is_blank(text, size) ? 0 : fail_at(document, error.place, "%s", error.message);
    if (document->root->type != JSON_OBJECT)
        return fail_at(document, document->root->place, "expected an object, in { }");
    return 0;
}

int document_load(struct arena *arena, const char *path, unsigned flags, struct document *document)
{
    if (document_read(arena, path, flags, document) < 0)
        return FAILED;
    return document_parse(arena, document, document->text, document->size);
}

int document_unknown_key(const struct document *document, const struct json *member,
                         const char *const *keys)
{
    auto_arena struct arena scratch = {0};
    return fail_at(document, member->key_place, "unknown key \"%s\"%s", member->key,
                   suggestion(&scratch, "", member->key, keys));
}

static bool has_shape(const struct json *value, enum shape shape)
{
    switch (shape) {
    case SHAPE_BOOLEAN:
        return value->type == JSON_BOOLEAN;
    case SHAPE_NUMBER:
        return value->type == JSON_NUMBER;
    case SHAPE_STRING:
        return value->type == JSON_STRING && strlen(value->text) == value->length;
    case SHAPE_STRINGS:
        JSON_EACH (item, value)
            if (!has_shape(item, SHAPE_STRING))
                return false;
        return value->type == JSON_ARRAY || has_shape(value, SHAPE_STRING);
    case SHAPE_ARRAY:
        return value->type == JSON_ARRAY;
    case SHAPE_OBJECT:
        return value->type == JSON_OBJECT;
    default:
        return value->text && value->type != JSON_NULL;
    }
}

static int check_member(const struct document *document, const struct json *member,
                        const struct field *fields)
{
    static const char *const expected[] = {"true or false",     "a number", "a string",
                                           "a list of strings", "a list",   "an object",
                                           "a single value"};
    for (const struct field *field = fields; field->key; field++) {
        if (!text_equal(field->key, member->key))
            continue;
        if (has_shape(member, field->shape))
            return 0;
        return fail_at(document, member->place, "\"%s\" takes %s", member->key,
                       expected[field->shape]);
    }
    auto_arena struct arena scratch = {0};
    struct strings keys = {0};
    for (; fields->key; fields++)
        strings_add(&scratch, &keys, fields->key);
    return document_unknown_key(document, member, strings_list(&keys));
}

int document_check(const struct document *document, const struct json *object,
                   const struct field *fields)
{
    struct json_place place = object ? object->place : (struct json_place){1, 1};
    if (object && object->type != JSON_OBJECT)
        return fail_at(document, place, "expected an object, in { }");
    JSON_EACH (member, object)
        if (!text_equal(member->key, "$schema") && check_member(document, member, fields) < 0)
            return FAILED;
    for (; fields->key; fields++)
        if (fields->required && !json_get(object, fields->key))
            return fail_at(document, place, "\"%s\" is missing", fields->key);
    return 0;
}
