#include "merge.h"

#include <fcntl.h>

#include "disk.h"
#include "dropped.h"
#include "login.h"

enum { WRITE_US = 100 * 1000 };

/* One merge. Each side's tree is NULL if its text is broken. */
struct work {
    const struct store *store;
    struct arena *arena;
    const struct merged *file;
    enum moment moment;
    struct record record;
    struct document host, private;
    struct json *host_tree, *private_tree;
    struct changes own; /* from the base to the copy */
};

static struct json *shown(const struct work *work)
{
    struct json *tree = value_copy(work->arena, work->host_tree);
    struct changes changes = view_changes(work->store, &work->file->view, tree);
    for (size_t i = 0; i < changes.count; i++)
        change_apply(work->arena, tree, &changes.items[i]);
    return tree;
}

static const char *read_host(struct work *work)
{
    work->host = document_empty(path_real(work->arena, work->file->host));
    const char *why = document_read(work->arena, work->host.name, &work->host);
    if (!why && work->file->is_login && work->host.stamp && work->host.size == 0)
        return "it is empty";
    if (!why)
        work->host_tree = document_parse(&work->store->editor, &work->host, &why);
    return why;
}

/* Removing the one key that a file had is a wish. Removing several at once is a fault. */
static bool is_emptied(const struct work *work, const struct json *tree)
{
    const struct json *first = json_first(work->record.base);
    return !tree->first && first &&
           (first->next || json_is_blank(work->private.text, work->private.size));
}

static void report_unmerged(const struct work *work, const char *why)
{
    const struct document *copy = &work->private;
    bool has_text = copy->stamp && !json_is_blank(copy->text, copy->size);
    if (work->moment == DURING_RUN)
        return;
    hutch_say(work->store->editor.h, HUTCH_WARNING,
              "%s: the changes made inside were not merged (%s)%s%s", work->file->host, why,
              has_text ? "; the sandbox's version " : "",
              has_text ? store_copy(work->store, copy, "inside") : "");
}

/* A copy that is gone or broken stands for the last good one. */
static void read_private(struct work *work)
{
    work->own = work->record.own;
    work->private = document_empty(work->host.name);
    const char *why = document_read(work->arena, work->file->private, &work->private);
    if (!why && (!work->private.stamp || work->private.stamp == work->record.private))
        return;
    struct json *tree = why ? NULL : document_parse(&work->store->editor, &work->private, &why);
    const struct json *rules = work->file->view.rules;
    if (tree && work->file->is_login && login_is_lost(work->arena, rules, work->record.base, tree))
        return;
    if (tree && is_emptied(work, tree))
        why = "it is empty";
    else if (tree && !changes_find(work->arena, work->record.base, tree, &work->own))
        why = arena_printf(work->arena, "more than %d settings changed", CHANGES_MAX);
    if (why)
        report_unmerged(work, why);
    else
        work->private_tree = tree;
}

static bool crosses(const struct work *work, const struct change *change)
{
    const struct json *rules = work->file->view.rules;
    const char *key = NULL;
    if (work->store->sealed && change_matches(json_get(rules, "secret"), change, false))
        return false;
    if (work->file->is_login)
        return login_crosses(rules, change);
    return change_judge(work->arena, rules, change, &key) == CHANGE_HARMLESS;
}

/* Where the host's agent lost a race to refresh, the sandbox has the only good login. */
static struct changes login_for_host(struct work *work)
{
    struct json *good = value_copy(work->arena, work->record.base);
    for (size_t i = 0; i < work->own.count; i++)
        change_apply(work->arena, good, &work->own.items[i]);
    struct changes all = {0}, crossing = {0};
    changes_find(work->arena, work->host_tree, good, &all);
    for (size_t i = 0; i < all.count; i++)
        if (change_matches(json_get(work->file->view.rules, "keys"), &all.items[i], true) &&
            crosses(work, &all.items[i]))
            changes_add(work->arena, &crossing, &all.items[i]);
    return crossing;
}

/* Takes from the sandbox's changes those for the host. */
static struct changes take_crossing(struct work *work)
{
    const struct json *rules = work->file->view.rules;
    struct changes crossing = {0}, kept = {0}, theirs = {0};
    if (work->file->is_login)
        changes_find(work->arena, work->record.base, work->host_tree, &theirs);
    bool logged_out = work->file->is_login &&
                      login_is_lost(work->arena, rules, work->record.base, work->host_tree);
    bool refreshed = false;
    for (size_t i = 0; i < work->own.count; i++) {
        const struct change *change = &work->own.items[i];
        if (!crosses(work, change))
            changes_add(work->arena, &kept, change);
        else if (logged_out)
            refreshed = true;
        else if (!login_clashes(rules, change, &theirs))
            changes_add(work->arena, &crossing, change);
    }
    if (logged_out && (refreshed || work->moment != AT_LAUNCH) &&
        login_is_emptied(work->arena, rules, work->host_tree))
        crossing = login_for_host(work);
    work->own = kept;
    return crossing;
}

static const char *give_to_host(struct work *work, const struct changes *crossing)
{
    struct document edited = work->host;
    struct json *tree = value_copy(work->arena, work->host_tree);
    const char *why = document_edit(&work->store->editor, &edited, tree, crossing);
    if (why || document_equal(&edited, &work->host))
        return why;
    if (document_loses_comments(&work->host))
        hutch_say(work->store->editor.h, HUTCH_WARNING,
                  "%s is rewritten without its comments; the old version %s", edited.name,
                  store_copy(work->store, &work->host, "before"));
    why = document_save(&edited);
    if (!why) {
        work->host = edited;
        work->host_tree = tree;
    }
    return why;
}

/* Counters and caches clash all the time, so only the last such version is kept, and quietly. */
static void save_loser(const struct work *work, const struct change *change)
{
    const struct store *store = work->store;
    const char *key = NULL;
    if (change_judge(work->arena, work->file->view.rules, change, &key) == CHANGE_DANGEROUS) {
        hutch_say(store->editor.h, HUTCH_WARNING,
                  "%s: %s changed on both sides, and the host's stands; the sandbox's version %s",
                  work->file->host, key, store_copy(store, &work->private, "inside"));
        return;
    }
    const char *path = store_file(store, "replaced", work->file->host);
    if (disk_write_text(path, work->private.text, 0) == 0)
        hutch_say(store->editor.h, HUTCH_DETAIL,
                  "%s: %s changed on both sides; the sandbox's version is in %s", work->file->host,
                  key, path);
}

/* The new base with those changes that the host left room for. */
static struct json *keep_own(struct work *work, const struct json *base,
                             const struct changes *changes)
{
    struct json *tree = value_copy(work->arena, base);
    const struct change *loser = NULL;
    const char *key = NULL;
    work->own = (struct changes){0};
    for (const struct change *at = changes->items; at != changes->items + changes->count; at++) {
        if (values_equal(change_target(tree, at), at->after))
            continue;
        if (change_apply(work->arena, tree, at))
            changes_add(work->arena, &work->own, at);
        else if (!loser ||
                 change_judge(work->arena, work->file->view.rules, at, &key) == CHANGE_DANGEROUS)
            loser = at;
    }
    if (loser && work->private.stamp && !work->file->is_login)
        save_loser(work, loser);
    return tree;
}

static const char *write_private(struct work *work, const struct document *document)
{
    struct content content = {.text = document->text, .size = document->size};
    int result = disk_write(work->file->private, content, DISK_PRIVATE, &work->record.private);
    return result < 0 ? strerror(-result) : NULL;
}

/* The copy is made from the host's text, so that it has the host's comments. */
static const char *update_private(struct work *work, const struct json *wanted)
{
    work->record.private = work->private.stamp;
    if (!work->host.stamp && !wanted->first) {
        if (json_first(work->record.base) && disk_remove(work->file->private) == 0)
            work->record.private = 0;
        return NULL;
    }
    if (values_equal(wanted, work->private_tree))
        return NULL;
    struct changes changes = view_changes(work->store, &work->file->view, work->host_tree);
    for (size_t i = 0; i < work->own.count; i++)
        changes_add(work->arena, &changes, &work->own.items[i]);
    struct document copy = work->host;
    const char *why = document_edit(&work->store->editor, &copy,
                                    value_copy(work->arena, work->host_tree), &changes);
    if (why || (work->private.stamp && document_equal(&copy, &work->private)))
        return why;
    return write_private(work, &copy);
}

static const char *merge_trees(struct work *work)
{
    const struct merged *file = work->file;
    struct changes crossing = take_crossing(work), lasting = work->own;
    const char *why = give_to_host(work, &crossing);
    if (why)
        hutch_say(work->store->editor.h, HUTCH_WARNING,
                  "write %s: %s; the changes stay inside until that is mended", file->host, why);
    for (size_t i = 0; i < crossing.count; i++)
        changes_add(work->arena, &lasting, &crossing.items[i]);

    struct json *base = shown(work), *wanted = keep_own(work, base, &lasting);
    struct dropped dropped = {work->store, file->view.rules, &work->host, file->is_strict};
    if (!file->is_login && dropped_settle(&dropped, &work->own, &work->record)) {
        lasting = work->own;
        wanted = keep_own(work, base, &lasting);
    }
    work->record.host = why ? 0 : work->host.stamp;
    work->record.own = work->own;
    why = update_private(work, wanted);
    work->record.base = base;
    return why;
}

/* The agent may read what hutch cannot, and its limits may be in there. So it goes in as it is. */
static const char *copy_unparsed(struct work *work, const char *why)
{
    if (work->file->is_login && work->private.stamp) {
        work->record.view = 0;
        return NULL;
    }
    if (work->private.stamp != work->record.private && work->private_tree)
        report_unmerged(work, arena_printf(work->arena, "the host's file: %s", why));
    if (!work->host.stamp || view_hides(work->store, &work->file->view))
        return why;
    if (work->file->view.over || work->file->view.under || work->file->view.addition_count)
        hutch_say(work->store->editor.h, HUTCH_WARNING, "%s: %s; hutch can add nothing to it",
                  work->file->host, why);
    work->record.view = 0;
    return write_private(work, &work->host);
}

static void merge_locked(struct work *work)
{
    const struct store *store = work->store;
    const char *host = work->file->host, *unread = read_host(work);
    work->record = record_read(store, host);
    bool migrates = !work->record.base && !store->sealed;
    if (!work->record.base)
        work->record.base = value_copy(work->arena, &(struct json){.type = JSON_OBJECT});
    if (migrates)
        work->record.own = store_recall(store, work->host.name);
    work->record.view = view_hash(&work->file->view);
    read_private(work);
    /* The agent may be halfway through writing it in place. */
    if (work->moment == DURING_RUN && !work->private_tree && work->private.stamp &&
        work->private.stamp != work->record.private) {
        usleep(WRITE_US);
        read_private(work);
    }
    const char *why = work->host_tree ? merge_trees(work) : copy_unparsed(work, unread);
    int result = why ? 0 : record_write(store, host, &work->record);
    if (why || result < 0)
        hutch_say(store->editor.h, HUTCH_WARNING, "%s is not up to date inside: %s", host,
                  why ? why : strerror(-result));
    else if (migrates)
        store_remember(store, work->host.name, &(struct changes){0});
}

static bool is_current(const struct store *store, const struct merged *file, enum moment moment)
{
    const struct record *record = &file->record;
    if (disk_stamp_at(file->host, 0) != record->host ||
        disk_stamp_at(file->private, AT_SYMLINK_NOFOLLOW) != record->private)
        return false;
    if (moment != AT_LAUNCH)
        return true;
    if (!record->base)
        return !view_adds(&file->view) && !store_has_recall(store);
    return record->view == view_hash(&file->view) && !(file->is_strict && record->named.count) &&
           (!record->held || dropped_is_pending(store, path_real(store->editor.arena, file->host)));
}

void merge(const struct store *store, struct merged *file, enum moment moment)
{
    if (is_current(store, file, moment))
        return;
    __attribute__((unused)) auto_close int lock = store_lock(store);
    struct work work = {store, store->editor.arena, file, moment};
    merge_locked(&work);
    file->record = work.record;
}

struct json *merge_host_settings(const struct store *store, struct merged *file)
{
    file->record = record_read(store, file->host);
    if (disk_stamp_at(file->host, 0) == file->record.host)
        return file->record.base;
    struct work work = {store, store->editor.arena, file};
    const char *why = read_host(&work);
    if (why && json_get(file->view.rules, "opens"))
        hutch_say(store->editor.h, HUTCH_WARNING,
                  "%s: %s; the hosts and programs that it names stay closed", file->host, why);
    return why ? NULL : shown(&work);
}
