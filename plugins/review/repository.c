#include "repository.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct ref *)a)->name, ((const struct ref *)b)->name);
}

struct ref *repository_ref(const struct repository *repository, const char *name)
{
    if (!name || repository->ref_count == 0)
        return NULL;
    return bsearch(&(struct ref){name}, repository->refs, repository->ref_count, sizeof(struct ref),
                   by_name);
}

struct ref *repository_add(struct arena *arena, struct repository *repository, const char *name)
{
    struct ref *ref = ARENA_PUSH(arena, repository->refs, repository->ref_count);
    *ref = (struct ref){.name = name, .base = "", .inside = "", .packed = "", .host = ""};
    return ref;
}

void repository_sort(struct repository *repository)
{
    if (repository->ref_count > 1)
        qsort(repository->refs, repository->ref_count, sizeof(struct ref), by_name);
}

void repository_add_all(struct arena *arena, struct repository *repository, const struct map *names)
{
    struct repository known = *repository;
    for (size_t i = 0; i < names->count; i++)
        if (!repository_ref(&known, names->items[i].key) &&
            (i == 0 || !text_equal(names->items[i - 1].key, names->items[i].key)))
            repository_add(arena, repository, names->items[i].key);
    repository_sort(repository);
}

struct checkout *repository_checkout(const struct repository *repository, const char *prefix)
{
    for (size_t i = 0; i < repository->checkout_count; i++)
        if (text_equal(repository->checkouts[i]->prefix, prefix))
            return repository->checkouts[i];
    return NULL;
}

struct checkout *repository_add_checkout(struct arena *arena, struct repository *repository,
                                         const char *prefix, const char *top)
{
    struct checkout *checkout = arena_alloc(arena, sizeof *checkout);
    *checkout = (struct checkout){.prefix = prefix, .top = top, .repository = repository};
    return *ARENA_PUSH(arena, repository->checkouts, repository->checkout_count) = checkout;
}

bool ref_is_head(const struct ref *ref)
{
    return !text_after(ref->name, "refs/");
}

bool ref_is_stash(const struct ref *ref)
{
    return text_after(ref->name, "refs/stash@{") != NULL;
}

bool ref_changed(const struct ref *ref)
{
    return !text_equal(ref->base, ref->inside);
}

struct ref *checkout_head(const struct checkout *checkout)
{
    auto_arena struct arena scratch = {0};
    return repository_ref(checkout->repository, arena_printf(&scratch, "%sHEAD", checkout->prefix));
}

struct ref *repository_target(const struct repository *repository, const char *value)
{
    return repository_ref(repository, text_after(value, "ref: "));
}

const char *checkout_tip(const struct checkout *checkout)
{
    const struct ref *head = checkout_head(checkout);
    const struct ref *last = head && text_after(head->inside, "ref: ")
                                 ? repository_target(checkout->repository, head->inside)
                                 : head;
    return last && !text_after(last->inside, "ref: ") ? last->inside : "";
}

bool checkout_moved(const struct checkout *checkout)
{
    const struct ref *head = checkout_head(checkout);
    return head && (ref_changed(head) || !text_equal(checkout->commit, checkout_tip(checkout)));
}

bool checkout_changed(const struct checkout *checkout)
{
    return !checkout->removed && (checkout->staged || checkout_moved(checkout));
}

size_t repository_changes(const struct repository *repository)
{
    size_t count = 0;
    for (size_t i = 0; i < repository->ref_count; i++)
        count += !ref_is_head(&repository->refs[i]) && ref_changed(&repository->refs[i]);
    for (size_t i = 0; i < repository->checkout_count; i++)
        count += checkout_changed(repository->checkouts[i]);
    return count;
}

/* A changed checkout keeps its branches as they were, though the host moves them. */
static bool is_checked_out(const struct repository *repository, const struct ref *ref)
{
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct ref *head = checkout_head(repository->checkouts[i]);
        if (head && (head == ref || text_equal(text_after(head->inside, "ref: "), ref->name) ||
                     text_equal(text_after(head->base, "ref: "), ref->name)))
            return true;
    }
    return false;
}

static void add_row(struct buffer *out, const char *const *texts, size_t count, bool flag)
{
    buffer_add_text(out, out->bytes[out->size - 1] == '[' ? "\n[" : ",\n[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_json(out, texts[i]);
        buffer_add_text(out, ",");
    }
    buffer_add_text(out, flag ? "true]" : "false]");
}

void repository_write(struct buffer *out, const struct repository *repository)
{
    buffer_add_text(out, "{\"path\":");
    buffer_add_json(out, repository->path);
    buffer_printf(out, ",\"running\":%s,\"checkouts\":[", repository->running ? "true" : "false");
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct checkout *at = repository->checkouts[i];
        add_row(out, LIST(at->prefix, at->top, at->commit), 3, at->staged);
    }
    buffer_add_text(out, "],\n\"refs\":[");
    for (size_t i = 0; i < repository->ref_count; i++) {
        const struct ref *ref = &repository->refs[i];
        if (repository->running || ref_changed(ref) || is_checked_out(repository, ref))
            add_row(out, LIST(ref->name, ref->base, ref->inside, ref->note, ref->packed), 5,
                    ref->laid);
    }
    buffer_add_text(out, "]}");
}

/* Returns the flag that follows the texts. */
static bool read_row(const struct json *row, const char **texts, size_t count)
{
    const struct json *item = json_first(row);
    for (size_t i = 0; i < count; i++) {
        texts[i] = json_string(item);
        item = item ? item->next : NULL;
    }
    return json_true(item);
}

bool repository_read(struct arena *arena, const struct json *value, struct repository *repository)
{
    const char *texts[5];
    repository->path = json_string(json_get(value, "path"));
    repository->running = json_true(json_get(value, "running"));
    JSON_EACH (row, json_get(value, "checkouts")) {
        bool staged = read_row(row, texts, 3);
        if (!texts[0])
            return false;
        struct checkout *checkout = repository_add_checkout(arena, repository, texts[0], texts[1]);
        checkout->commit = texts[2];
        checkout->staged = staged;
    }
    JSON_EACH (row, json_get(value, "refs")) {
        bool laid = read_row(row, texts, 5);
        if (!texts[0] || !texts[2] || !texts[4])
            return false;
        *repository_add(arena, repository, texts[0]) =
            (struct ref){texts[0], texts[1], texts[2], texts[3], texts[4], laid, ""};
    }
    repository_sort(repository);
    return repository->path != NULL;
}
