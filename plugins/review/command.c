#include "command.h"

#include <signal.h>

#include "common/tree.h"
#include "keep.h"
#include "locks.h"
#include "place.h"
#include "request.h"
#include "settle.h"
#include "survey.h"

static const char usage[] =
    "usage: hutch review COMMAND [--project FOLDER] [--] [PATH...]\n"
    "  list [--json] [--all]  what --review and --overlay-map have kept, and what is held\n"
    "  diff [--stat]          the same, as a patch\n"
    "  apply [--force]        carry them over; --force, over your own changes too\n"
    "  undo                   take back the last apply\n"
    "  discard                drop them for good\n";

struct verb {
    const char *name;
    int32_t (*run)(struct request *request);
    bool writes;
};

static const struct verb verbs[] = {
    {"list", review_list},
    {"diff", review_diff},
    {"apply", review_apply, true},
    {"undo", review_undo, true},
    {"discard", review_discard, true},
};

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
        else if (text_equal(*words, "--stat") && verb->run == review_diff)
            request->stat = true;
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
    if (verb->run == review_undo && request->paths.count > 0)
        return hutch_fail(h, "undo takes back the whole of the last apply, so it takes no path");
    if (verb->writes && hutch_enabled(h, "dry-run"))
        return hutch_fail(h, "review %s has no --dry-run; use list or diff", verb->name);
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

static struct strings stores_of(struct request *request, const struct verb *verb,
                                const char *project)
{
    hutch *h = request->h;
    struct strings stores = {0}, groups = {0};
    if (verb->run == review_undo)
        return keep_undo_stores(request->changes.tools, project);
    if (project)
        strings_add(hutch_arena(h), &groups,
                    store_group(hutch_arena(h), hutch_fact(h, "state"), project));
    else
        add_children(h, hutch_fact(h, "state"), &groups);
    for (size_t i = 0; i < groups.count; i++)
        add_children(h, groups.items[i], &stores);
    request->rows = rows_load(h, project);
    return stores;
}

/* Those of the working directory, or else of the nearest folder above it that has any. */
static struct strings find_stores(struct request *request, const struct verb *verb)
{
    if (request->all)
        return stores_of(request, verb, NULL);
    const char *folder = request->project ? request->project : hutch_fact(request->h, "project");
    for (;; folder = path_parent(hutch_arena(request->h), folder)) {
        struct strings stores = stores_of(request, verb, folder);
        if (stores.count > 0 || request->rows.count > 0 || request->project ||
            text_equal(folder, "/"))
            return stores;
    }
}

/* Without a time, an apply that was cut short would have changed every file too late. */
static int settle_for_writing(struct store *store)
{
    struct scan scan;
    if (store->undoes && keep_is_open(store->tools, store->project))
        store->since = store_dividing_time();
    if (settle(store, &scan) < 0 || settle_save(&scan) < 0)
        return -ECANCELED;
    locks_clear(store);
    place_sweep(&scan);
    return 0;
}

/* A store whose first run has not begun adds nothing. */
static int add_store(struct request *request, const struct verb *verb, struct store *store)
{
    store->undoes = verb->run == review_undo;
    if ((verb->writes && store_lock(store) < 0) || store_load(store) < 0)
        return -ECANCELED;
    if (!store->folder)
        return 0;
    if (store_open(store) < 0 || (verb->writes && settle_for_writing(store) < 0))
        return -ECANCELED;
    if (request->json || request->paths.count > 0 || (verb->writes && !place_can_move(store)))
        store->whole_count = 0;
    struct scan *scan = arena_alloc(store->arena, sizeof *scan);
    if (survey(store, scan) < 0)
        return -ECANCELED;
    changes_add(&request->changes, scan);
    return 0;
}

/* This needs neither the record nor the folder, so it also clears a review that is damaged. */
static int32_t discard_everything(struct request *request, const struct strings *paths)
{
    hutch *h = request->h;
    for (size_t i = 0; i < paths->count; i++) {
        struct store *store = store_at(request->changes.tools, paths->items[i]);
        struct scan scan;
        if (store_lock(store) < 0)
            return hutch_fail(h, "%s", store->error);
        if (store_load(store) == 0 && store->folder && store_open(store) == 0 &&
            scan_store(store, &scan) == 0) {
            locks_clear(store);
            place_sweep(&scan);
        }
        store->error = NULL;
        if (store_remove(store) < 0)
            return hutch_fail(h, "%s", store->error);
        hutch_say(h, HUTCH_NOTE, "discarded the changes to %s",
                  store->folder ? store->folder : "this project");
    }
    if (request->rows.count > 0)
        hutch_say(h, HUTCH_NOTE, "held files stay until you name them; see: hutch review list");
    return 0;
}

static bool select_path(struct request *request, const char *path)
{
    bool found = changes_select(&request->changes, path, request->force);
    return rows_select(&request->rows, path) || found;
}

static bool select_paths(struct request *request)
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
        const char *ref = changes_ref_path(&request->changes, typed);
        if (ref)
            hutch_say(h, HUTCH_WARNING, "no change to %s is pending; for that ref, name %s", typed,
                      path_within(ref, base) ? path_within(ref, base) : ref);
        else
            hutch_say(h, HUTCH_WARNING, "no change to %s is pending", typed);
        complete = false;
    }
    return complete;
}

static int32_t tidy_up(const struct request *request, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct store *store = request->changes.scans[i]->store;
        if (settle_and_save(store) < 0)
            return hutch_fail(request->h, "%s", store->error);
    }
    return 0;
}

static int32_t run_verb(struct request *request, const struct verb *verb)
{
    hutch *h = request->h;
    tree_ignore_own_modes();
    struct strings paths = find_stores(request, verb);
    if (paths.count == 0 && request->rows.count == 0 && !request->json && verb->run != review_undo)
        hutch_say(h, HUTCH_NOTE, "no review is pending%s", request->all ? "" : " here");
    if (verb->run == review_discard && request->paths.count == 0)
        return discard_everything(request, &paths);
    int32_t status = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct store *store = store_at(request->changes.tools, paths.items[i]);
        if (add_store(request, verb, store) == 0)
            continue;
        if (!request->all)
            return hutch_fail(h, "%s", store->error);
        hutch_say(h, HUTCH_WARNING, "%s", store->error);
        status = 1;
    }
    size_t stores = request->changes.scan_count;
    changes_examine(&request->changes);
    status |= !select_paths(request);
    int32_t result = verb->run(request);
    if (result >= 0 && verb->writes && tidy_up(request, stores) < 0)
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
        struct tools tools = {h, hutch_arena(h)};
        struct request request = {.h = h, .changes = {&tools}};
        int32_t result = parse(&request, verb, arguments);
        signal(SIGPIPE, SIG_IGN);
        if (result == 0)
            result = run_verb(&request, verb);
        tools_close(&tools);
        return result;
    }
    return hutch_fail(h, "review has no command \"%s\"; use list, diff, apply, undo or discard",
                      name);
}
