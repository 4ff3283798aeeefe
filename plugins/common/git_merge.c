#include "git_merge.h"

#include <stdlib.h>
#include <string.h>

/* What happens to one of the target's settings. */
struct edit {
    bool removed;
    struct buffer after;
};

struct work {
    struct merge *merge;
    struct edition edition;
    struct git_config target;
    struct table own;                   /* the target's table */
    struct edit *edits;                 /* one for each of its settings */
    struct buffer tail;                 /* new sections */
    const struct git_setting *tail_end; /* the last setting there */
};

/* The edit after which a setting belongs, or NULL if the target has no such section. */
static struct edit *place_for(const struct work *work, const struct git_setting *setting,
                              struct table old)
{
    if (old.count > 0)
        return &work->edits[old.sorted[old.count - 1] - work->target.items];
    for (size_t i = work->target.count; i-- > 0;)
        if (git_same_section(&work->target.items[i], setting))
            return &work->edits[i];
    return NULL;
}

static void replace(struct work *work, struct table old, struct table new)
{
    for (size_t i = 0; i < old.count; i++)
        work->edits[old.sorted[i] - work->target.items].removed = true;
    struct edit *place = new.count > 0 ? place_for(work, new.sorted[0], old) : NULL;
    for (size_t i = 0; i < new.count; i++) {
        const struct git_setting *setting = new.sorted[i];
        git_config_write(place ? &place->after : &work->tail, setting,
                         place ? setting : work->tail_end);
        work->tail_end = place ? work->tail_end : setting;
    }
}

static void merge_key(struct arena *arena, struct work *work, const struct git_setting *sample)
{
    struct table before = table_find(work->edition.before, sample->key);
    struct table after = table_find(work->edition.after, sample->key);
    struct table own = table_find(work->own, sample->key);
    if (table_equal(after, before) || table_equal(after, own))
        return;
    bool harmless = harmless_key(sample);
    for (size_t i = 0; harmless && i < after.count; i++)
        harmless = harmless_value(after.sorted[i], &work->edition);
    if (!harmless) {
        strings_add(arena, &work->merge->dropped, sample->key);
    } else if (!table_equal(own, before)) {
        strings_add(arena, &work->merge->conflicts, sample->key);
    } else {
        strings_add(arena, &work->merge->kept, sample->key);
        replace(work, own, after);
    }
}

/* Whether all the settings under the header of setting `first` go, and none comes. */
static bool section_empties(const struct work *work, size_t first)
{
    const struct git_setting *items = work->target.items;
    if (first > 0 && items[first - 1].header_end == items[first].header_end)
        return false;
    for (size_t i = first; i < work->target.count; i++) {
        if (items[i].header_end != items[first].header_end)
            break;
        if (!work->edits[i].removed || work->edits[i].after.size > 0)
            return false;
    }
    return items[first].header_end > 0;
}

/* Copies the text up to `start` and skips to `end`, with the indent, but never joins two lines. */
static void cut(struct buffer *out, const char *text, size_t *done, size_t start, size_t end)
{
    while (start > *done && strchr(" \t", text[start - 1]))
        start--;
    buffer_add(out, text + *done, start - *done);
    if (out->size > 0 && out->bytes[out->size - 1] != '\n')
        buffer_add_text(out, "\n");
    *done = end;
}

static void write_result(const struct work *work, const char *text, struct buffer *out)
{
    size_t done = 0;
    for (size_t i = 0; i < work->target.count; i++) {
        const struct git_setting *setting = &work->target.items[i];
        const struct edit *edit = &work->edits[i];
        if (section_empties(work, i))
            cut(out, text, &done, setting->header_start,
                setting->header_end + strspn(text + setting->header_end, "\r\n"));
        cut(out, text, &done, edit->removed ? setting->start : setting->end, setting->end);
        buffer_add_text(out, buffer_text(&edit->after));
    }
    buffer_add_text(out, text + done);
    buffer_add_text(out, buffer_text(&work->tail));
}

/* Makes sure that a line added at the end cannot continue the last one. */
static const char *with_last_line_ended(struct arena *arena, const char *text)
{
    while (*text &&
           (!text_ends(text, "\n") || text_ends(text, "\\\n") || text_ends(text, "\\\r\n")))
        text = arena_printf(arena, "%s\n", text);
    return text;
}

static int parse(struct arena *arena, const char *text, struct git_config *config,
                 struct table *table)
{
    int result = git_config_parse(arena, text, strlen(text), config, NULL);
    *table = table_make(arena, config);
    return result;
}

static const char *result_of(struct arena *arena, struct work *work, const char *text)
{
    auto_buffer struct buffer out = {0};
    write_result(work, text, &out);
    for (size_t i = 0; i < work->target.count; i++)
        buffer_free(&work->edits[i].after);
    buffer_free(&work->tail);
    return arena_strdup(arena, buffer_text(&out));
}

const char *merge_undo(struct arena *arena, const char *base, const char *text,
                       const char *const *keys)
{
    struct work work = {0};
    struct git_config before = {0};
    text = with_last_line_ended(arena, text);
    if (parse(arena, base, &before, &work.edition.before) < 0 ||
        parse(arena, text, &work.target, &work.own) < 0)
        return NULL;
    work.edits = arena_alloc(arena, work.target.count * sizeof *work.edits);
    for (; *keys; keys++)
        replace(&work, table_find(work.own, *keys), table_find(work.edition.before, *keys));
    return result_of(arena, &work, text);
}

int merge_run(struct arena *arena, struct merge *merge)
{
    struct work work = {merge, {.work_tree = merge->work_tree}};
    struct git_config base = {0}, changed = {0};
    const char *text = with_last_line_ended(arena, merge->target);
    int result = parse(arena, merge->base, &base, &work.edition.before);
    if (result < 0 || (result = parse(arena, merge->changed, &changed, &work.edition.after)) < 0 ||
        (result = parse(arena, text, &work.target, &work.own)) < 0)
        return result;

    work.edits = arena_alloc(arena, work.target.count * sizeof *work.edits);
    for (size_t i = 0; i < changed.count; i++)
        if (table_find(work.edition.after, changed.items[i].key).sorted[0] == &changed.items[i])
            merge_key(arena, &work, &changed.items[i]);
    for (size_t i = 0; i < base.count; i++)
        if (table_find(work.edition.before, base.items[i].key).sorted[0] == &base.items[i] &&
            table_find(work.edition.after, base.items[i].key).count == 0)
            merge_key(arena, &work, &base.items[i]);

    const char *merged = result_of(arena, &work, text);
    merge->result = merge->kept.count > 0 ? merged : merge->target;
    return 0;
}
