#include "history.h"

#include "hold.h"
#include "import.h"
#include "judge.h"

enum { GUARDED_SHOWN = 10 };

static bool is_guarded(const struct changes *changes, const char *path)
{
    bool held = text_equal(path_name(path), ".hutch.json");
    for (size_t i = 0; !held && i < changes->scan_count; i++)
        held = hold_covers(strings_list(&changes->scans[i]->store->hold), path, 0, S_IFREG);
    return held;
}

static void add_guarded(struct history *history, const struct changes *changes, struct git *git,
                        const struct repository *repository, const struct buffer *range)
{
    const struct store *store = repository->store;
    const char *top = repository_checkout(repository, "")->top;
    struct output names;
    struct map seen = {0};
    top = top && path_within(top, store->folder) && !path_within(store->folder, repository->common)
              ? top
              : store->project;
    git_run(git,
            LIST("log", "--format=", "--name-only", "--no-renames", "--diff-filter=d", "-c", "-z",
                 "--stdin"),
            range, &names);
    for (const char *name = names.text; name < names.text + names.size; name += strlen(name) + 1)
        map_add(store->arena, &seen, name, "");
    map_sort(&seen);
    struct strings paths = map_keys(store->arena, &seen, &(struct map){0});
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = path_join(store->arena, top, paths.items[i]);
        if (*paths.items[i] && is_guarded(changes, path))
            strings_add(store->arena, &history->guarded, store_shown_path(store, path));
    }
}

void history_warn(hutch *h, const struct history *history)
{
    for (size_t i = 0; i < history->guarded.count && i < GUARDED_SHOWN; i++)
        hutch_say(h, HUTCH_WARNING,
                  "the sandbox's commits change %s, which the host may run once git checks it out",
                  history->guarded.items[i]);
    if (history->guarded.count > GUARDED_SHOWN)
        hutch_say(h, HUTCH_WARNING, "and %zu more such files",
                  history->guarded.count - GUARDED_SHOWN);
}

static void add_commits(struct history *history, const struct changes *changes, struct git *git,
                        const struct repository *repository, const struct host_refs *host)
{
    struct arena *arena = git->tools->arena;
    auto_buffer struct buffer tips = {0};
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++)
        if (ref->selected && ref_changed(ref) && git_is_id(ref->inside) &&
            (ref_is_head(ref) || text_after(ref->name, "refs/heads/") ||
             text_after(ref->name, "refs/tags/")))
            buffer_printf(&tips, "%s\n", ref->inside);
    if (tips.size == 0)
        return;
    import_exclude(&tips, &host->values);
    add_guarded(history, changes, git, repository, &tips);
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
    }
    return history;
}
