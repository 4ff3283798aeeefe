#include "policy/edit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/document.h"
#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/links.h"
#include "helpers/path.h"

/* Columns count characters, and a byte order mark is none. */
static size_t offset_of(const char *text, struct json_place place)
{
    const char *at = text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0);
    for (unsigned line = 1; line < place.line; line++)
        at = strchr(at, '\n') + 1;
    for (unsigned column = 1; column < place.column; column++)
        while ((*++at & 0xc0) == 0x80)
            ;
    return (size_t)(at - text);
}

static const char *with_item(struct arena *arena, const struct document *file, const char *key,
                             const char *item)
{
    const char *text = file->text ? file->text : "",
               *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
    const struct json *list = json_get(file->root, key);
    if (!file->root)
        return arena_printf(arena, "%s%s{%s  \"%s\": [%s]%s}%s", text, *text ? newline : "",
                            newline, key, item, newline, newline);
    int at = (int)offset_of(text, list ? list->place : file->root->place) + 1;
    if (!list)
        return arena_printf(arena, "%.*s%s  \"%s\": [%s]%s%s", at, text, newline, key, item,
                            file->root->first ? "," : "", text + at);
    if (list->type == JSON_ARRAY)
        return arena_printf(arena, "%.*s%s%s%s", at, text, item, list->first ? ", " : "",
                            text + at);
    if (list->type != JSON_STRING)
        return NULL;
    int end = at + (int)strlen(list->spelling ? list->spelling : list->text) + 1;
    return arena_printf(arena, "%.*s[%s, %.*s]%s", at - 1, text, item, end - at + 1, text + at - 1,
                        text + end);
}

int policy_append(struct arena *arena, const char *path, const char *key, const char *item)
{
    const char *real = host_resolve(arena, path, NULL), *folder = path_parent(arena, real);
    folder_make(folder);
    auto_close int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        return fail_with(errno, "lock %s", folder);
    struct document file, changed = {path};
    if (document_load(arena, path, DOCUMENT_OPTIONAL, &file) < 0)
        return FAILED;
    if (list_has(json_strings(arena, json_get(file.root, key)), item))
        return 0;

    const char *text = with_item(arena, &file, key, quoted(arena, item));
    if (!text || document_parse(arena, &changed, text, strlen(text)) < 0)
        return fail("%s is left as it is; add %s to \"%s\" by hand", path, quoted(arena, item),
                    key);
    struct stat status = {.st_mode = 0600};
    stat(real, &status);
    int result = file_replace(real, text, strlen(text), status.st_mode & 0777);
    return result < 0 ? fail_with(-result, "write %s", real) : 0;
}
