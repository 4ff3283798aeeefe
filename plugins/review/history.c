#include "history.h"

#include "hold.h"
#include "import.h"
#include "judge.h"
#include "observe.h"

enum { GUARDED_SHOWN = 10 };

static bool is_guarded(const struct changes *changes, const char *path)
{
    bool held = text_equal(path_name(path), ".hutch.json");
    for (size_t i = 0; !held && i < changes->scan_count; i++)
        held = hold_covers(strings_list(&changes->scans[i]->store->hold), path, 0, S_IFREG);
    return held;
}

static void add_if_guarded(struct history *history, const struct changes *changes,
                           const struct store *store, const char *path)
{
    const char *shown = store_shown_path(store, path);
    if (is_guarded(changes, path) && !list_has(strings_list(&history->guarded), shown))
        strings_add(store->arena, &history->guarded, shown);
}

static void add_committed(struct history *history, const struct changes *changes, struct git *git,
                          const struct repository *repository, const struct buffer *range)
{
    const struct store *store = repository->store;
    const char *top = repository_checkout(repository, "")->top;
    struct output names;
    struct map seen = {0};
    if (!top || !path_within(top, store->folder) || path_within(store->folder, repository->common))
        top = store->project;
    history->unread |= git_run(git,
                               LIST("log", "--format=", "--name-only", "--no-renames",
                                    "--diff-filter=d", "-c", "-z", "--stdin"),
                               range, &names) != 0;
    for (const char *name = names.text; name < names.text + names.size; name += strlen(name) + 1)
        map_add(store->arena, &seen, name, "");
    map_sort(&seen);
    struct strings paths = map_keys(store->arena, &seen, &(struct map){0});
    for (size_t i = 0; i < paths.count; i++)
        if (*paths.items[i])
            add_if_guarded(history, changes, store, path_join(store->arena, top, paths.items[i]));
}

static void add_staged(struct history *history, const struct changes *changes,
                       struct checkout *checkout)
{
    const struct scan *scan = checkout->repository->scan;
    struct map start = {0};
    if (!checkout->group.selected || !checkout->staged || !checkout->top ||
        !observe_index(scan, checkout) || !observe_start_index(scan, checkout, &start))
        return;
    for (size_t i = 0; i < checkout->files.count; i++) {
        const struct pair *file = &checkout->files.items[i];
        if (!text_equal(file->value, map_get(&start, file->key)))
            add_if_guarded(history, changes, scan->store,
                           path_join(scan->store->arena, checkout->top, file->key));
    }
}

void history_warn(hutch *h, const struct history *history)
{
    for (size_t i = 0; i < history->guarded.count && i < GUARDED_SHOWN; i++)
        hutch_say(h, HUTCH_WARNING,
                  "the sandbox's commits, stashes or index change %s, which the host may run once "
                  "git checks it out",
                  history->guarded.items[i]);
    if (history->guarded.count > GUARDED_SHOWN)
        hutch_say(h, HUTCH_WARNING, "and %zu more such files",
                  history->guarded.count - GUARDED_SHOWN);
    if (history->unread)
        hutch_say(h, HUTCH_WARNING,
                  "git cannot read all of the sandbox's commits, so they may change files that the "
                  "host runs");
}

static void add_commits(struct history *history, const struct changes *changes, struct git *git,
                        const struct repository *repository, const struct host_refs *host)
{
    struct arena *arena = git->tools->arena;
    auto_buffer struct buffer tips = {0}, all = {0};
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++) {
        if (!ref->selected || !ref_changed(ref) || !git_is_id(ref->inside))
            continue;
        buffer_printf(&all, "%s\n", ref->inside);
        if (ref_is_head(ref) || text_after(ref->name, "refs/heads/") ||
            text_after(ref->name, "refs/tags/"))
            buffer_printf(&tips, "%s\n", ref->inside);
    }
    if (all.size == 0)
        return;
    import_exclude(&all, &host->values);
    add_committed(history, changes, git, repository, &all);
    if (tips.size == 0)
        return;
    import_exclude(&tips, &host->values);
    struct strings lines = text_split(
        arena,
        git_text(git, LIST("log", "--format=%H %s", "--topo-order", "--reverse", "--stdin"), &tips),
        "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        size_t digits = strcspn(line, " ");
        *ARENA_PUSH(arena, history->commits, history->commit_count) = (struct commit){
            repository, arena_copy(arena, line, digits), line + digits + (line[digits] != 0)};
    }
}

static const char *title_of(const struct repository *repository, const struct ref *ref)
{
    struct arena *arena = repository->store->arena;
    const char *title = ref_shown(repository, ref->name),
               *target = text_after(ref->inside, "ref: ");
    if (ref_is_stash(ref) && ref->note && strchr(ref->note, '\t'))
        return arena_printf(arena, "%s: %s", title, strchr(ref->note, '\t') + 1);
    if (target)
        return arena_printf(arena, "%s, now on %s", title, ref_title(arena, target));
    return ref_is_head(ref) ? arena_printf(arena, "%s, now at %.7s", title, ref->inside) : title;
}

static void add_refs(struct history *history, const struct repository *repository)
{
    struct arena *arena = repository->store->arena;
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++) {
        if (!ref->selected || !ref_changed(ref) || text_equal(ref->inside, ref->host))
            continue;
        *ARENA_PUSH(arena, history->refs, history->ref_count) = (struct ref_change){
            .repository = repository,
            .name = ref->name,
            .title = title_of(repository, ref),
            .change = !*ref->inside ? "deleted"
                      : *ref->host  ? "modified"
                                    : "added",
            .old = ref->host,
            .new = ref->inside,
            .conflict = ref->outcome == REF_BESIDE,
            .held = text_after(ref->name, "refs/replace/") != NULL,
        };
    }
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct checkout *checkout = repository->checkouts[i];
        const char *name = arena_printf(arena, "%sindex", checkout->prefix);
        if (checkout->group.selected && checkout->outcome == CHECKOUT_STAGED)
            *ARENA_PUSH(arena, history->refs, history->ref_count) = (struct ref_change){
                repository, name, arena_printf(arena, "git's %s", ref_shown(repository, name)),
                "modified", "",   ""};
    }
}

struct history history_of(const struct changes *changes)
{
    struct history history = {0};
    for (size_t i = 0; i < changes->repository_count; i++) {
        struct repository *repository = changes->repositories[i];
        if (repository_changes(repository) == 0)
            continue;
        struct git git = git_view(repository->scan, repository);
        struct host_refs host = judge_repository(&git, repository);
        add_commits(&history, changes, &git, repository, &host);
        add_refs(&history, repository);
        for (size_t j = 0; j < repository->checkout_count; j++)
            add_staged(&history, changes, repository->checkouts[j]);
    }
    return history;
}
