/* `hutch review apply` and `undo`: what is said, and what the records learn. */
#include "choose.h"
#include "history.h"
#include "judge.h"
#include "request.h"
#include "show.h"
#include "transfer.h"
#include "update.h"

enum { OBSTACLES_SHOWN = 40 };

struct tally {
    hutch *h;
    const char *verb; /* "applied" or "undone" */
    size_t done, left;
};

static void report_left(struct tally *tally, const char *what, const char *obstacle)
{
    if (tally->left++ < OBSTACLES_SHOWN)
        hutch_say(tally->h, HUTCH_WARNING, "%s is not %s: %s", what, tally->verb, obstacle);
}

static void report_files(struct tally *tally, const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct entry *entry = changes->entries[i], *top = entry->git_folder;
        tally->done += entry->done ? entry_weight(entry) : 0;
        if (entry->done && entry_was_merged(entry))
            hutch_say(tally->h, HUTCH_NOTE, "merged %s with your change", entry_shown_path(entry));
        if (entry->obstacle && entry->obstacle != choose_with_checkout &&
            !(top && top != entry && top->obstacle == entry->obstacle))
            report_left(tally, entry_shown_path(entry), entry->obstacle);
    }
}

/* The command that takes in a commit, from anywhere in the project. */
static const char *merge_command(const struct repository *repository,
                                 const struct checkout *checkout, const char *name)
{
    struct arena *arena = repository->store->arena;
    const char *top = checkout && checkout->top ? checkout->top : repository->common;
    const char *branch = text_after(name, "refs/heads/");
    const char *place =
        path_within(repository->store->project, top)
            ? ""
            : arena_printf(arena, " -C %s", store_shown_path(repository->store, top));
    return arena_printf(arena, "git%s merge %s", place, branch ? branch : name);
}

static void report_beside(struct tally *tally, const struct repository *repository,
                          const struct ref *ref)
{
    struct arena *arena = repository->store->arena;
    const char *title = ref_shown(repository, ref->name);
    const struct checkout *checkout = repository_checkout(repository, "");
    for (size_t i = 0; i < repository->checkout_count; i++)
        if (repository_target(repository, checkout_head(repository->checkouts[i])->host) == ref)
            checkout = repository->checkouts[i];
    bool current = repository_target(repository, checkout_head(checkout)->host) == ref;
    if (!ref->beside)
        hutch_say(tally->h, HUTCH_WARNING, "%s changed here too, and stays as you have it", title);
    else if (ref->outcome == REF_TAKEN)
        hutch_say(tally->h, HUTCH_NOTE, "meanwhile, the commits for %s are on %s", title,
                  ref_title(arena, ref->beside));
    else if (text_after(ref->name, "refs/tags/") || !*ref->host)
        hutch_say(tally->h, HUTCH_WARNING, "%s changed here too, so the sandbox's is %s", title,
                  ref_title(arena, ref->beside));
    else
        hutch_say(tally->h, HUTCH_WARNING,
                  "%s changed here too, so the sandbox's is %s; to merge it%s, run: %s", title,
                  ref_title(arena, ref->beside), current ? "" : " from that branch",
                  merge_command(repository, checkout, ref->beside));
}

static void report_refs(struct tally *tally, const struct repository *repository)
{
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        if (ref->obstacle)
            report_left(tally, ref_shown(repository, ref->name), ref->obstacle);
        else if (!ref_is_head(ref) && (ref->beside || (ref->done && ref->outcome == REF_BESIDE)))
            report_beside(tally, repository, ref);
        tally->done += ref->done;
    }
}

static void report_checkout(struct tally *tally, const struct checkout *checkout)
{
    const struct repository *repository = checkout->repository;
    const struct ref *head = checkout_head(checkout);
    const struct ref *branch = repository_target(repository, head->inside);
    const char *title = ref_shown(repository, head->name);
    bool apart =
        checkout->outcome == CHECKOUT_APART && !repository->store->undoes && !repository->obstacle;
    /* A branch that changed on both sides has had its message. */
    if (apart && *checkout_tip(checkout) && !(branch && branch->beside) &&
        !text_equal(head->host, head->inside))
        hutch_say(tally->h, HUTCH_WARNING,
                  "%s moved here too, and stays; to merge the sandbox's, run: %s", title,
                  merge_command(repository, checkout,
                                head->beside ? head->beside
                                : branch     ? branch->name
                                             : checkout_tip(checkout)));
    else if (head->beside)
        hutch_say(tally->h, HUTCH_NOTE, "meanwhile, the sandbox's %s is %s", title,
                  ref_title(repository->store->arena, head->beside));
    if (checkout->group.obstacle) {
        tally->left++;
        hutch_say(tally->h, HUTCH_WARNING,
                  "the changes to %s, the index and the working files are not %s: %s", title,
                  tally->verb, checkout->group.obstacle);
    }
    tally->done += checkout->done;
}

/* What is done is no longer a change. */
static void update_records(const struct changes *changes)
{
    for (size_t i = 0; i < changes->repository_count; i++)
        for (size_t j = 0; j < changes->repositories[i]->ref_count; j++) {
            struct ref *ref = &changes->repositories[i]->refs[j];
            ref->base = ref->done ? ref->inside : ref->base;
        }
    for (size_t i = 0; i < changes->checkout_count; i++) {
        struct checkout *checkout = changes->checkouts[i];
        if (!checkout->done)
            continue;
        checkout_head(checkout)->base = checkout_head(checkout)->inside;
        checkout->commit = checkout_tip(checkout);
        checkout->staged = false;
    }
}

static int32_t run(struct request *request, struct tally *tally)
{
    const struct changes *changes = &request->changes;
    size_t replaced = 0;
    const char *error = transfer(changes, &replaced);
    if (error)
        return hutch_fail(request->h, "%s", error);
    report_files(tally, changes);
    for (size_t i = 0; i < changes->repository_count; i++)
        report_refs(tally, changes->repositories[i]);
    for (size_t i = 0; i < changes->checkout_count; i++)
        if (changes->checkouts[i]->group.selected)
            report_checkout(tally, changes->checkouts[i]);
    if (tally->left > OBSTACLES_SHOWN)
        hutch_say(request->h, HUTCH_WARNING, "nor are %zu more; see: hutch review list",
                  tally->left - OBSTACLES_SHOWN);
    if (replaced > 0)
        hutch_say(request->h, HUTCH_NOTE,
                  "what no branch, tag or stash has any more is kept under " REPLACED_REFS);
    update_records(changes);
    return 0;
}

static void open_rows(struct request *request, struct tally *tally)
{
    for (size_t i = 0; request->paths.count > 0 && i < request->rows.count; i++) {
        struct row *row = &request->rows.items[i];
        if (row->older || !row->selected)
            continue;
        if (row->named)
            row_open(request->changes.tools, row, request->force);
        if (row->scan)
            row_announce(&request->rows, row, request->force);
        if (row->scan)
            changes_add(&request->changes, row->scan);
        else
            report_left(tally, row->held.path,
                        row->named ? row->obstacle
                                   : "it is held back; read it with `hutch review diff`, then name "
                                     "it to apply it");
    }
}

static void close_row(struct request *request, struct tally *tally, struct row *row)
{
    bool whole = text_equal(row->named, row->held.path);
    for (size_t i = 0; i < row->scan->count; i++) {
        const struct entry *entry = row->scan->entries[i];
        whole &= entry->done || !entry->differs;
        if (entry->done && list_has(row->held.guarded, entry_host_path(entry)))
            hutch_say(request->h, HUTCH_WARNING,
                      "%s came from the sandbox, and the host may run it; read it first",
                      entry_shown_path(entry));
    }
    int result = whole ? held_decide(&request->rows.held, &row->held, HELD_ACCEPTED) : 0;
    if (result < 0)
        report_left(
            tally, row->held.path,
            hutch_format(request->h, "write in %s: %s", row->held.folder, strerror(-result)));
}

int32_t review_apply(struct request *request)
{
    struct tally tally = {request->h, "applied"};
    open_rows(request, &tally);
    if (request->changes.scan_count == 0) {
        if (request->paths.count == 0 && request->rows.count > 0)
            hutch_say(request->h, HUTCH_NOTE, "only held files are pending; name each to apply it");
        return tally.left > 0;
    }
    transfer_objects(&request->changes);
    struct history history = history_of(&request->changes);
    history_warn(request->h, &history);
    int32_t result = run(request, &tally);
    if (result < 0)
        return result;
    for (size_t i = 0; i < request->rows.count; i++)
        if (request->rows.items[i].scan)
            close_row(request, &tally, &request->rows.items[i]);
    hutch_say(request->h, HUTCH_NOTE, "applied %s",
              show_count(hutch_arena(request->h), tally.done, "change"));
    return tally.left > 0;
}

int32_t review_undo(struct request *request)
{
    struct tally tally = {request->h, "undone"};
    if (request->changes.scan_count == 0) {
        hutch_say(request->h, HUTCH_WARNING, "there is no apply to take back here");
        return 1;
    }
    transfer_objects(&request->changes);
    int32_t result = run(request, &tally);
    if (result < 0)
        return result;
    hutch_say(request->h, HUTCH_NOTE, "took back %s%s",
              show_count(hutch_arena(request->h), tally.done, "change"),
              tally.done ? ", now pending again" : "");
    return tally.left > 0;
}
