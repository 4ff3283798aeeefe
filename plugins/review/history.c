#include "history.h"

#include "import.h"
#include "judge.h"

static void add_commits(struct history *history, struct git *git,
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
        add_commits(&history, &git, repository, &host);
        add_refs(&history, repository);
    }
    return history;
}
