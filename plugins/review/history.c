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

/* The paths that a range of commits changes, each once. */
static struct strings changed_by(struct history *history, struct git *git,
                                 const struct buffer *range, const char *filter)
{
    struct arena *arena = git->tools->arena;
    struct output names;
    const char *const *words =
        LIST("log", "--format=", "--name-only", "--no-renames", filter, "-c", "-z", "--stdin");
    history->unread |= git_run(git, words, range, &names) != 0;
    struct map seen = map_of_names(arena, names.text, names.size);
    return map_keys(arena, &seen, &(struct map){0});
}

static void add_committed(struct history *history, const struct changes *changes, struct git *git,
                          const struct repository *repository, const struct buffer *range)
{
    const struct store *store = repository->store;
    const char *top = repository_checkout(repository, "")->top;
    if (!top || !path_within(top, store->folder) || path_within(store->folder, repository->common))
        top = store->project;
    struct strings paths = changed_by(history, git, range, "--diff-filter=d");
    for (size_t i = 0; i < paths.count; i++)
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

static bool is_pending(const struct changes *changes, const char *path)
{
    for (size_t i = 0; i < changes->scan_count; i++) {
        const char *inner = path_within(path, changes->scans[i]->store->folder);
        const struct entry *entry = inner ? scan_find(changes->scans[i], inner) : NULL;
        if (entry && entry_pending(entry))
            return true;
    }
    return false;
}

/* As when a committed file was discarded, or put back without a commit. */
static void add_unshown(struct history *history, const struct changes *changes, struct git *git,
                        const struct checkout *checkout, const struct host_refs *host)
{
    const struct store *store = checkout->repository->store;
    const char *tip = checkout_tip(checkout);
    if (!checkout->group.selected || !checkout->top || !checkout_moved(checkout) || !git_is_id(tip))
        return;
    auto_buffer struct buffer range = {0};
    buffer_printf(&range, "%s\n", tip);
    import_exclude(&range, &host->values);
    struct strings names = changed_by(history, git, &range, "--diff-filter=ADMT");
    struct map now = {0}, start = {0}, mine = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path = path_join(store->arena, checkout->top, name);
        if (is_pending(changes, path) || map_get(&checkout->skipped, name))
            continue;
        if (now.count == 0) {
            git_tree(git, tip, &now);
            git_tree(git, checkout->commit ? checkout->commit : "", &start);
            git_tree(git, checkout->host_commit ? checkout->host_commit : "", &mine);
        }
        const char *value = map_text(&now, name);
        if (!text_after(value, "160000") && !(text_equal(value, map_text(&start, name)) &&
                                              text_equal(value, map_text(&mine, name))))
            strings_add(store->arena, &history->unshown, store_shown_path(store, path));
    }
}

void history_warn(hutch *h, const struct history *history)
{
    size_t unshown = history->unshown.count;
    if (unshown > 0)
        hutch_say(h, HUTCH_WARNING,
                  "the sandbox's commits also change %s%s, which `diff` does not show; read them "
                  "with: hutch --review git log -p",
                  history->unshown.items[0],
                  unshown > 1 ? hutch_format(h, " and %zu more", unshown - 1) : "");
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
        for (size_t j = 0; j < repository->checkout_count; j++) {
            add_staged(&history, changes, repository->checkouts[j]);
            add_unshown(&history, changes, &git, repository->checkouts[j], &host);
        }
    }
    return history;
}
