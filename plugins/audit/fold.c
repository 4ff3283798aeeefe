#include "fold.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_refusal(const char *type)
{
    return text_ends(type, "refused");
}

static char *duplicate(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(must_realloc(NULL, size), text, size);
}

static void make_due(struct fold_kind *kind, struct arena *arena, struct strings *due)
{
    auto_buffer struct buffer out = {0};
    buffer_add_text(&out, "\"event\":");
    buffer_add_json(&out, kind->type);
    buffer_printf(&out, ",\"count\":%" PRIu64 ",\"data\":{%s", kind->count, kind->fields);
    if (kind->has_bytes)
        buffer_printf(&out, "%s\"sent\":%" PRIu64 ",\"received\":%" PRIu64,
                      *kind->fields ? "," : "", kind->sent, kind->received);
    strings_add(arena, due, arena_printf(arena, "%s}", out.bytes));
    kind->count = kind->sent = kind->received = 0;
}

static void flush(struct fold *fold, bool forget_all, struct arena *arena, struct strings *due)
{
    size_t kept = 0;
    for (size_t i = 0; i < fold->count; i++) {
        struct fold_kind *kind = &fold->kinds[i];
        bool repeated = kind->count > 0;
        if (repeated)
            make_due(kind, arena, due);
        if (repeated && !forget_all) {
            fold->kinds[kept++] = *kind;
        } else {
            free(kind->type);
            free(kind->fields);
        }
    }
    fold->count = kept;
}

void fold_flush(struct fold *fold, struct arena *arena, struct strings *due)
{
    flush(fold, false, arena, due);
    fold->refusals = 0;
    for (size_t i = 0; i < fold->count; i++)
        fold->refusals += is_refusal(fold->kinds[i].type);
}

static bool read_count(const struct json *event, const char *key, uint64_t *count)
{
    const struct json *value = json_get(event, key);
    return value && value->type == JSON_NUMBER && text_number(value->text, UINT64_MAX, count);
}

static void write_fields(struct buffer *out, const struct json *event, bool has_bytes)
{
    JSON_EACH (field, event) {
        if (text_equal(field->key, "event") ||
            (has_bytes && list_has(LIST("sent", "received"), field->key)))
            continue;
        buffer_add_text(out, out->size ? "," : "");
        buffer_add_json(out, field->key);
        buffer_add_text(out, ":");
        json_write(out, field, 0);
    }
}

static struct fold_kind *find(struct fold *fold, const char *type, const char *fields,
                              bool has_bytes)
{
    for (struct fold_kind *kind = fold->kinds; kind < fold->kinds + fold->count; kind++)
        if (text_equal(kind->fields, fields) && text_equal(kind->type, type) &&
            kind->has_bytes == has_bytes)
            return kind;
    return NULL;
}

void fold_add(struct fold *fold, const char *type, const struct json *event, struct arena *arena,
              struct strings *due)
{
    auto_buffer struct buffer written = {0};
    uint64_t sent = 0, received = 0;
    bool has_bytes = read_count(event, "sent", &sent) && read_count(event, "received", &received);
    write_fields(&written, event, has_bytes);
    const char *fields = buffer_text(&written);
    struct fold_kind *kind = find(fold, type, fields, has_bytes);
    if (!kind && is_refusal(type) && fold->refusals++ >= FOLD_REFUSALS_MAX) {
        fields = "\"overflow\":true";
        kind = find(fold, type, fields, has_bytes);
    }
    bool first = !kind;
    if (first) {
        if (fold->count == FOLD_KINDS_MAX)
            flush(fold, true, arena, due);
        kind = &fold->kinds[fold->count++];
        *kind = (struct fold_kind){duplicate(type), duplicate(fields), has_bytes};
    }
    kind->count++;
    kind->sent += sent;
    kind->received += received;
    if (first)
        make_due(kind, arena, due);
}
