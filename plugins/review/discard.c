/* `hutch review discard PATH`. */
#include "layer.h"
#include "request.h"
#include "show.h"

struct tally {
    hutch *h;
    size_t done, left;
};

static void note(struct tally *tally, const char *path, int result)
{
    if (result < 0)
        hutch_say(tally->h, HUTCH_WARNING, "%s is not discarded: %s", path,
                  result == -ENOTDIR ? "a folder above it was replaced; discard that"
                                     : strerror(-result));
    tally->left += result < 0;
}

/* Without its new name, a renamed file needs its old one. */
static void select_sources(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *source =
            changes->entries[i]->selected ? changes->entries[i]->moved_from : NULL;
        if (source && !source->selected && !source->new)
            source->selected = true;
    }
}

/* Objects go once no ref needs them, and the files of refs are made from the record. */
static void discard_files(struct tally *tally, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (!entry->selected || entry->git_data)
            continue;
        int result =
            entry->parent && entry->parent->selected ? 0 : layer_drop(entry->store, entry->path);
        note(tally, entry_shown_path(entry), result);
        entry->done =
            result == 0 && !(entry->parent && entry->parent->selected && !entry->parent->done);
        tally->done += entry->done && entry->differs;
    }
}

static void discard_in_repository(struct tally *tally, const struct repository *repository)
{
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        if (!ref->selected || !ref_changed(ref))
            continue;
        tally->done += !ref_is_head(ref);
        ref->inside = ref->base = ref->base ? ref->base : ref->inside;
    }
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        if (!checkout->group.selected)
            continue;
        struct ref *head = checkout_head(checkout);
        head->inside = head->base = head->base ? head->base : head->inside;
        checkout->commit = checkout_tip(checkout);
        checkout->staged = false;
        tally->done++;
    }
}

/* A path that takes in the whole project leaves these alone, as no path at all does. */
static void discard_rows(struct tally *tally, struct request *request)
{
    for (size_t i = 0; i < request->rows.count; i++) {
        struct row *row = &request->rows.items[i];
        if (row->selected && row->named && !text_equal(row->named, row->held.path)) {
            hutch_say(tally->h, HUTCH_WARNING, "%s is not discarded alone: name %s", row->named,
                      row->held.path);
            tally->left++;
        } else if (row->selected && (row->named || row->in_named_folder)) {
            int result = row_discard(tally->h, &request->rows, row);
            note(tally, row->held.path, result);
            tally->done += result == 0;
        }
    }
}

int32_t review_discard(struct request *request)
{
    const struct changes *changes = &request->changes;
    struct tally tally = {request->h};
    select_sources(changes);
    for (size_t i = 0; i < changes->repository_count; i++)
        discard_in_repository(&tally, changes->repositories[i]);
    /* No record may name objects that are gone. */
    for (size_t i = 0; i < changes->scan_count; i++)
        if (store_save(changes->scans[i]->store) < 0)
            return hutch_fail(request->h, "%s", changes->scans[i]->store->error);
    discard_files(&tally, changes);
    discard_rows(&tally, request);
    if (changes->scan_count > 0 || tally.done > 0)
        hutch_say(request->h, HUTCH_NOTE, "discarded %s",
                  show_count(hutch_arena(request->h), tally.done, "change"));
    return tally.left > 0;
}
