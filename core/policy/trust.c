#include "policy/trust.h"

#include <inttypes.h>
#include <string.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

/* JSON may take six bytes for one of the file's. */
enum { RECORD_MAX = 8 * DOCUMENT_MAX };

/* The hash only names the record; the path inside it is what counts. */
static const char *record_path(struct arena *arena, const struct places *places, const char *file)
{
    return arena_printf(arena, "%s/trust/%016" PRIx64 ".json", places->state, text_hash(file));
}

enum trust trust_check(const struct places *places, const struct document *document)
{
    auto_arena struct arena scratch = {0};
    const char *file = path_join(&scratch, places->project, document->path);
    char *text = NULL;
    size_t size = 0;
    if (file_read(&scratch, record_path(&scratch, places, file), 0, RECORD_MAX, &text, &size) < 0)
        return TRUST_NONE;
    struct json_error error;
    const struct json *record = json_parse(&scratch, text, size, &error);
    const struct json *version = json_get(record, "version");
    const struct json *contents = json_get(record, "contents");
    if (!version || !text_equal(version->text, "1") || !json_string(contents) ||
        !text_equal(json_string(json_get(record, "path")), file))
        return TRUST_NONE;
    bool same = contents->length == document->size &&
                memcmp(contents->text, document->text, document->size) == 0;
    return same ? TRUST_GIVEN : TRUST_OUTDATED;
}

int trust_give(const struct places *places, const struct document *document)
{
    if (strlen(document->text) != document->size)
        return fail("%s: the file holds a NUL byte", document->path);
    auto_arena struct arena scratch = {0};
    const char *file = path_join(&scratch, places->project, document->path);
    const char *record = arena_printf(&scratch, "{\"version\":1,\"path\":%s,\"contents\":%s}\n",
                                      quoted(&scratch, file), quoted(&scratch, document->text));
    const char *path = record_path(&scratch, places, file);
    int result = folder_make(path_parent(&scratch, path));
    if (result == 0)
        result = file_replace(path, record, strlen(record), 0600);
    return result < 0 ? fail_with(-result, "write %s", path) : 0;
}

/* The record is that of an empty file, at a path that no policy can have. */
static struct document open_mark(struct arena *arena, const char *name)
{
    return (struct document){.path = path_join(arena, name, "open/"), .text = ""};
}

int trust_note_open(const struct places *places, const char *name)
{
    auto_arena struct arena scratch = {0};
    struct document mark = open_mark(&scratch, name);
    return trust_check(places, &mark) == TRUST_GIVEN ? 0 : trust_give(places, &mark);
}

bool trust_was_open(const struct places *places, const char *name)
{
    auto_arena struct arena scratch = {0};
    for (struct places at = *places;; name = ".") {
        struct document mark = open_mark(&scratch, name);
        if (trust_check(&at, &mark) == TRUST_GIVEN)
            return true;
        if (text_equal(at.project, "/"))
            return false;
        at.project = path_parent(&scratch, at.project);
    }
}

int trust_revoke(const struct places *places, const char *name)
{
    auto_arena struct arena scratch = {0};
    const char *path = record_path(&scratch, places, path_join(&scratch, places->project, name));
    if (unlink(path) == 0)
        return 1;
    return errno == ENOENT ? 0 : fail_with(errno, "remove %s", path);
}
