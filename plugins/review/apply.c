/* `hutch review apply` and `discard PATH`: which of the selected changes can go, and in what
 * order. */
#include "../common/tree.h"
#include "command.h"
#include "hold.h"
#include "place.h"

enum { OBSTACLES_SHOWN = 40 };

#define HOST_CHANGED                                                                               \
    "it changed on the host meanwhile; keep yours with `hutch review discard PATH`, or replace "   \
    "it with `hutch review apply --force PATH`"

/* Naming a guarded folder releases what it holds. Naming some folder above that does not. */
static bool is_released(const struct store *store, const struct entry *entry)
{
    for (const struct entry *above = entry->parent; above; above = above->parent)
        if (above->named &&
            hold_covers_tree(strings_list(&store->hold), entry_host_path(store, above)))
            return true;
    return entry->named;
}

static const char *own_obstacle(const struct store *store, const struct entry *entry, bool force)
{
    if (entry->too_deep)
        return "its folders are nested too deeply; move them in a --review run, or discard it";
    if (is_held(store, entry) && !is_released(store, entry))
        return "it is held back, as the host may run it; read it with `hutch review diff`, then "
               "name it to apply it";
    return entry->conflict && !force ? HOST_CHANGED : NULL;
}

/* Chooses the folders that the host lacks above a chosen entry. */
static bool choose_parents(const struct store *store, struct entry *folder, bool force)
{
    if (!folder || folder->chosen || S_ISDIR(folder->old))
        return true;
    bool blocked =
        folder->old ? own_obstacle(store, folder, false) != NULL : folder->conflict && !force;
    if (blocked || !choose_parents(store, folder->parent, force))
        return false;
    folder->obstacle = NULL;
    return folder->chosen = true;
}

static void choose(const struct scan *scan, bool force)
{
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        if (!entry->selected || !entry->differs)
            continue;
        entry->obstacle = own_obstacle(scan->store, entry, force);
        if (!entry->obstacle && entry->new && !choose_parents(scan->store, entry->parent, force))
            entry->obstacle = "a folder above it cannot be applied";
        entry->chosen = !entry->obstacle;
    }
}

static void note_result(hutch *h, struct entry *entry, int result)
{
    if (result == 0)
        return;
    entry->chosen = false;
    if (result == -ENOTEMPTY)
        entry->obstacle = "the folder still holds files";
    else
        entry->obstacle = result == -ESTALE
                              ? HOST_CHANGED
                              : hutch_format(h, "%s; mend that and apply again", strerror(-result));
}

static void carry_out(hutch *h, const struct scan *scan)
{
    for (size_t i = scan->count; i-- > 0;) {
        struct entry *entry = scan->entries[i];
        if (entry->chosen && place_needs_removal(entry))
            note_result(h, entry, place_remove(scan->store, entry));
    }
    for (size_t i = 0; i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        if (entry->chosen && entry->new)
            note_result(h, entry, place_put(scan->store, entry));
    }
}

/* Returns the exit status. */
static int32_t sum_up(const struct request *request, const char *done)
{
    size_t chosen = 0, left = 0;
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++) {
        for (size_t i = 0; i < scan->count; i++) {
            const struct entry *entry = scan->entries[i];
            chosen += entry->chosen;
            if (entry->obstacle && left++ < OBSTACLES_SHOWN)
                hutch_say(request->h, HUTCH_WARNING, "%s is not %s: %s",
                          shown_path(scan->store, entry), done, entry->obstacle);
        }
    }
    if (left > OBSTACLES_SHOWN)
        hutch_say(request->h, HUTCH_WARNING, "nor are %zu more; see: hutch review list",
                  left - OBSTACLES_SHOWN);
    if (request->count > 0)
        hutch_say(request->h, HUTCH_NOTE, "%s %zu change%s", done, chosen, chosen == 1 ? "" : "s");
    return left > 0;
}

int32_t review_apply(const struct request *request)
{
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++) {
        choose(scan, request->force);
        carry_out(request->h, scan);
        /* The layer's copies are dropped next, so the host's must outlast a power cut. */
        if (syncfs(scan->store->host) < 0)
            return hutch_fail(request->h, "write %s to its disk: %s", scan->store->folder,
                              strerror(errno));
    }
    return sum_up(request, "applied");
}

static void discard_entry(hutch *h, const struct store *store, struct entry *entry)
{
    const struct entry *top = entry;
    while (top->parent && top->parent->selected)
        top = top->parent;
    if (top == entry && !entry->in_layer) {
        entry->obstacle = "a folder above it was deleted; discard that";
    } else if (top == entry) {
        auto_close int folder = tree_open_parent(store->upper, entry->path);
        int result = folder < 0 ? -errno : tree_remove(folder, path_name(entry->path));
        entry->obstacle = result < 0 ? hutch_format(h, "%s", strerror(-result)) : NULL;
    }
    entry->chosen = entry->differs && !top->obstacle;
}

int32_t review_discard(const struct request *request)
{
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++)
        for (size_t i = 0; i < scan->count; i++)
            if (scan->entries[i]->selected)
                discard_entry(request->h, scan->store, scan->entries[i]);
    return sum_up(request, "discarded");
}
