#include "command.h"

#include "../common/tree.h"
#include "helpers/glob.h"
#include "hold.h"
#include "place.h"
#include "settle.h"

static const char usage[] =
    "usage: hutch review COMMAND [--project FOLDER] [--] [PATH...]\n"
    "  list [--json] [--all]  the changes that --review and --overlay-map have kept\n"
    "  diff                   the same, as a patch\n"
    "  apply [--force]        carry them over; --force, over your own changes too\n"
    "  discard                drop them for good\n";

struct verb {
    const char *name;
    int32_t (*run)(const struct request *request);
    bool writes;
};

static const struct verb verbs[] = {
    {"list", review_list},
    {"diff", review_diff},
    {"apply", review_apply, true},
    {"discard", review_discard, true},
};

const char *shown_path(const struct store *store, const struct entry *entry)
{
    const char *path = entry_host_path(store, entry), *inner = path_within(path, store->project);
    return inner && *inner ? inner : path;
}

bool is_held(const struct store *store, const struct entry *entry)
{
    return text_equal(path_name(entry->path), ".hutch.json") ||
           hold_covers(strings_list(&store->hold), entry_host_path(store, entry), entry->old,
                       entry->new);
}

bool is_folded(const struct request *request, const struct entry *entry)
{
    return request->paths.count == 0 && !entry->old && !S_ISLNK(entry->new) &&
           glob_match(".git/objects/[0-9a-f][0-9a-f]/**", entry->path);
}

int32_t print_out(hutch *h, struct buffer *out)
{
    int result = file_write_all(STDOUT_FILENO, out->bytes, out->size);
    buffer_drop(out, out->size);
    if (result == -EPIPE)
        return result;
    return result < 0 ? hutch_fail(h, "write the output: %s", strerror(-result)) : 0;
}

static int32_t parse(struct request *request, const struct verb *verb, const char *const *words)
{
    hutch *h = request->h;
    for (bool options = true; *words; words++) {
        if (!options || **words != '-')
            strings_add(hutch_arena(h), &request->paths, *words);
        else if (text_equal(*words, "--"))
            options = false;
        else if (text_equal(*words, "--json") && verb->run == review_list)
            request->json = true;
        else if (text_equal(*words, "--all") && verb->run == review_list)
            request->all = true;
        else if (text_equal(*words, "--force") && verb->run == review_apply)
            request->force = true;
        else if (text_equal(*words, "--project") && words[1])
            request->project = path_real(hutch_arena(h), hutch_path(h, *++words));
        else if (text_after(*words, "--project="))
            request->project = path_real(hutch_arena(h), hutch_path(h, strchr(*words, '=') + 1));
        else
            return hutch_fail(h, "review %s has no option %s; put -- before a path that starts so",
                              verb->name, *words);
    }
    if (list_has(strings_list(&request->paths), ""))
        return hutch_fail(h, "an empty word is not a path");
    if (request->force && request->paths.count == 0)
        return hutch_fail(h, "--force overwrites your own changes, so name the paths");
    return 0;
}

static void add_children(hutch *h, const char *folder, struct strings *paths)
{
    struct strings names = {0};
    folder_list(hutch_arena(h), folder, &names);
    for (size_t i = 0; i < names.count; i++)
        strings_add(hutch_arena(h), paths, path_join(hutch_arena(h), folder, names.items[i]));
}

/* Those of the working directory, or else of the nearest folder above it that has any. */
static struct strings find_stores(const struct request *request)
{
    hutch *h = request->h;
    const char *state = hutch_fact(h, "state");
    struct strings stores = {0}, groups = {0};
    if (request->all) {
        add_children(h, state, &groups);
        for (size_t i = 0; i < groups.count; i++)
            add_children(h, groups.items[i], &stores);
        return stores;
    }
    const char *folder = request->project ? request->project : hutch_fact(h, "project");
    for (;; folder = path_parent(hutch_arena(h), folder)) {
        add_children(h, store_group(hutch_arena(h), state, folder), &stores);
        if (stores.count > 0 || request->project || text_equal(folder, "/"))
            return stores;
    }
}

/* Leaves `scan` empty for a store whose first run has not begun. */
static int open_store(struct store *store, bool writes, struct scan *scan)
{
    if ((writes && store_lock(store) < 0) || store_load(store) < 0)
        return -1;
    if (!store->folder)
        return 0;
    if (store_open(store) < 0 || (writes && (settle(store) < 0 || store_save(store) < 0)) ||
        scan_store(store, scan) < 0)
        return -1;
    if (writes)
        place_sweep(scan);
    return 0;
}

/* This needs neither the record nor the folder, so it also clears a review that is damaged. */
static int32_t discard_everything(hutch *h, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct store *store = store_at(hutch_arena(h), paths->items[i]);
        struct scan scan;
        if (store_lock(store) < 0)
            return hutch_fail(h, "%s", store->error);
        if (store_load(store) == 0 && store->folder && store_open(store) == 0 &&
            scan_store(store, &scan) == 0)
            place_sweep(&scan);
        store->error = NULL;
        if (store_remove(store) < 0)
            return hutch_fail(h, "%s", store->error);
        hutch_say(h, HUTCH_NOTE, "discarded the changes to %s",
                  store->folder ? store->folder : "this project");
    }
    return 0;
}

/* Selects the changes at or below an absolute path, and says whether there were any. */
static bool select_path(const struct request *request, const char *path)
{
    bool found = false;
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++) {
        const char *inner = path_within(path, scan->store->folder);
        bool whole = path_within(scan->store->folder, path) != NULL;
        for (size_t i = 0; (inner || whole) && i < scan->count; i++) {
            struct entry *entry = scan->entries[i];
            const char *rest = whole ? entry->path : path_within(entry->path, inner);
            entry->selected |= rest != NULL;
            entry->named |= text_equal(rest, "");
            found |= rest && entry->differs;
        }
    }
    return found;
}

static bool select_paths(const struct request *request)
{
    hutch *h = request->h;
    struct arena *arena = hutch_arena(h);
    const char *base = request->project ? request->project : hutch_fact(h, "project");
    bool complete = true;
    if (request->paths.count == 0)
        select_path(request, "/");
    for (size_t i = 0; i < request->paths.count; i++) {
        const char *typed = request->paths.items[i];
        const char *path = path_clean(arena, *typed == '/' ? typed : path_join(arena, base, typed));
        /* Links count only second: the change may be to the link itself. */
        if (select_path(request, path) ||
            (*typed == '/' && select_path(request, path_real(arena, path))))
            continue;
        hutch_say(h, HUTCH_WARNING, "no change to %s is pending", typed);
        complete = false;
    }
    return complete;
}

static int32_t tidy_up(const struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        struct store *store = request->scans[i].store;
        long left = settle(store);
        if (left < 0 || (left > 0 ? store_save(store) : store_remove(store)) < 0)
            return hutch_fail(request->h, "%s", store->error);
    }
    return 0;
}

static int32_t run_verb(struct request *request, const struct verb *verb)
{
    hutch *h = request->h;
    struct strings paths = find_stores(request);
    if (paths.count == 0 && !request->json)
        hutch_say(h, HUTCH_NOTE, "no review is pending%s", request->all ? "" : " here");
    tree_ignore_own_modes();
    if (verb->run == review_discard && request->paths.count == 0)
        return discard_everything(h, &paths);
    int32_t status = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct store *store = store_at(hutch_arena(h), paths.items[i]);
        struct scan scan = {0};
        if (open_store(store, verb->writes, &scan) < 0) {
            if (!request->all)
                return hutch_fail(h, "%s", store->error);
            hutch_say(h, HUTCH_WARNING, "%s", store->error);
            status = 1;
        } else if (scan.store) {
            *ARENA_PUSH(hutch_arena(h), request->scans, request->count) = scan;
        }
    }
    status |= !select_paths(request);
    int32_t result = verb->run(request);
    if (result >= 0 && verb->writes && tidy_up(request) < 0)
        return -ECANCELED;
    if (result == -EPIPE)
        return 1;
    return result == 0 ? status : result;
}

int32_t review_command(hutch *h, const char *const *arguments)
{
    for (const char *const *word = arguments; *word && !text_equal(*word, "--"); word++)
        if (text_equal(*word, "--help"))
            return file_write_all(STDOUT_FILENO, usage, sizeof usage - 1);
    const char *name = arguments[0] ? *arguments++ : "list";
    for (const struct verb *verb = verbs; verb < verbs + COUNT(verbs); verb++) {
        if (!text_equal(verb->name, name))
            continue;
        struct request request = {.h = h};
        int32_t result = parse(&request, verb, arguments);
        return result < 0 ? result : run_verb(&request, verb);
    }
    return hutch_fail(h, "review has no command \"%s\"; use list, diff, apply or discard", name);
}
