#include "loose.h"

#include "disk.h"
#include "helpers/links.h"

void loose_plan(const struct store *store, struct loose *loose)
{
    hutch *h = store->editor.h;
    const char *real = host_resolve(hutch_arena(h), loose->file->host, NULL);
    if (hutch_access(h, real) != HUTCH_HIDDEN) {
        loose->covered = real;
        hutch_guard(h, real, HUTCH_SHADOW);
    }
    if (!loose->covered ||
        hutch_access(h, path_parent(hutch_arena(h), loose->file->host)) == HUTCH_HIDDEN)
        hutch_text_file(h, loose->file->host, "", HUTCH_WRITE);
}

int32_t loose_prepare(const struct store *store, struct loose *loose)
{
    hutch *h = store->editor.h;
    loose->given = document_empty(loose->file->host);
    const char *why = document_read(hutch_arena(h), loose->file->private, &loose->given);
    if (why || (loose->covered && (why = document_create(loose->covered))))
        return hutch_fail(h, "read %s: %s; mend that, or run with --no-agent-state",
                          loose->file->host, why);
    return hutch_file(h, loose->file->host, loose->given.text, loose->given.size, HUTCH_WRITE);
}

/* Another run of this project may have handed its version back meanwhile. */
static const char *combine(const struct store *store, const struct loose *loose,
                           struct document *inside)
{
    struct document now = loose->given;
    const char *why = document_read(store->editor.arena, loose->file->private, &now);
    if (why || document_equal(&now, &loose->given))
        return why;
    const struct json *before = document_parse(&store->editor, &loose->given, &why);
    const struct json *after = before ? document_parse(&store->editor, inside, &why) : NULL;
    struct changes changes = {0};
    if (!after)
        return why;
    if (!after->first)
        return "it is empty";
    if (!changes_find(store->editor.arena, before, after, &changes))
        return "too many settings changed";
    why = document_change(&store->editor, &now, &changes);
    if (!why)
        *inside = now;
    return why;
}

void loose_finish(const struct store *store, const struct loose *loose)
{
    hutch *h = store->editor.h;
    if (!loose->given.text)
        return;
    struct document inside = loose->given;
    auto_close int fd = hutch_open_inside(h, loose->file->host);
    const char *why = document_read_fd(hutch_arena(h), fd, &inside);
    if (why)
        hutch_say(h, HUTCH_WARNING, "%s: the sandbox's version is ignored, as it is %s",
                  loose->file->host, why);
    if (document_equal(&inside, &loose->given))
        return;
    __attribute__((unused)) auto_close int lock = store_lock(store);
    why = combine(store, loose, &inside);
    struct content content = {.text = inside.text, .size = inside.size};
    int result = why ? 0 : disk_write(loose->file->private, content, 0, NULL);
    if (why || result < 0)
        hutch_say(h, HUTCH_WARNING,
                  "%s: the changes made inside were not merged (%s); the sandbox's version %s",
                  loose->file->host, why ? why : strerror(-result),
                  store_copy(store, &inside, "inside"));
}
