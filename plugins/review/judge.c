#include "judge.h"

#include "observe.h"

bool judge_clash(const char *a, const char *b)
{
    return !text_equal(a, b) && (path_within(a, b) || path_within(b, a));
}

const char *ref_title(struct arena *arena, const char *name)
{
    static const struct pair kinds[] = {{"refs/heads/", "branch"}, {"refs/tags/", "tag"}};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_after(name, kinds[i].key))
            return arena_printf(arena, "%s %s", kinds[i].value, text_after(name, kinds[i].key));
    return text_after(name, "refs/stash@") ? "stash" : name;
}

const char *ref_shown(const struct repository *repository, const char *name)
{
    const struct store *store = repository->store;
    const char *folder = store_shown_path(store, repository->common);
    const char *title = ref_title(store->arena, name);
    return text_equal(folder, ".git") ? title
                                      : arena_printf(store->arena, "%s of %s", title, folder);
}

/* Whether `new` holds `old`, which is no step back from the base. */
static bool builds_on(struct git *git, const char *new, const char *old, const char *base)
{
    return git_contains(git, new, old) && !git_contains(git, base, old);
}

static bool is_in_the_way(const struct repository *repository, const struct map *host,
                          const char *name)
{
    for (size_t i = 0; i < host->count; i++) {
        if (!judge_clash(host->items[i].key, name))
            continue;
        const struct ref *other = repository_ref(repository, host->items[i].key);
        if (!other || *other->inside || !text_equal(other->base, host->items[i].value))
            return true;
    }
    return false;
}

static int outcome_of(struct git *git, const struct repository *repository, const struct map *host,
                      const struct ref *ref)
{
    if (!ref_changed(ref) || text_equal(ref->inside, ref->host))
        return REF_AS_IT_IS;
    if (!*ref->host && is_in_the_way(repository, host, ref->name))
        return REF_BESIDE;
    if (text_equal(ref->base, ref->host) || ref_is_stash(ref) || (!ref->base && !*ref->host))
        return REF_TAKEN;
    if (repository->store->undoes || !*ref->inside || text_after(ref->name, "refs/tags/"))
        return REF_BESIDE;
    if (builds_on(git, ref->inside, ref->host, ref->base))
        return REF_TAKEN;
    return builds_on(git, ref->host, ref->inside, ref->base) ? REF_AS_IT_IS : REF_BESIDE;
}

/* The commit that a HEAD of this value will have once the refs are applied. */
static const char *final_commit(const struct repository *repository, const struct map *host,
                                const char *value)
{
    const struct ref *branch = repository_target(repository, value);
    if (branch && branch->outcome == REF_TAKEN)
        return branch->inside;
    return text_after(value, "ref: ") ? refs_resolve(host, text_after(value, "ref: ")) : value;
}

static bool can_follow(struct git *git, const struct checkout *checkout, const struct map *host)
{
    const struct repository *repository = checkout->repository;
    const struct store *store = repository->store;
    const struct ref *head = checkout_head(checkout);
    const struct ref *branch = repository_target(repository, head->host);
    const char *tip = checkout_tip(checkout), *now = checkout->host_commit;
    bool seen = !checkout->top || path_within(checkout->top, store->folder) ||
                path_within(store->project, checkout->top);
    if (!seen ||
        !(text_equal(head->host, head->base) || text_equal(head->host, head->inside) ||
          (!head->base && text_after(head->host, "ref: "))) ||
        !text_equal(final_commit(repository, host, head->inside), tip))
        return false;
    /* The last two are what an apply leaves that was cut short. */
    return text_equal(now, checkout->commit) || text_equal(now, tip) ||
           (branch && text_equal(now, branch->inside)) ||
           (!store->undoes && builds_on(git, tip, now, checkout->commit));
}

/* HEAD is detached meanwhile, and `git rebase --abort` puts the branch back. */
static struct ref *rebased_branch(const struct checkout *checkout)
{
    struct arena *arena = checkout->repository->store->arena;
    char *text = NULL;
    for (const char *const *name = LIST("rebase-merge/head-name", "rebase-apply/head-name"); *name;
         name++)
        if (file_read(arena, checkout_host_file(checkout, *name), 0, REF_FILE_MAX, &text, NULL) ==
            0)
            return repository_ref(checkout->repository, text_trim(arena, text));
    return NULL;
}

/* A branch moves only together with the work tree that is using it. Returns whether that changed
 * what becomes of it. */
static bool tie_branch(struct checkout *checkout, struct ref *branch)
{
    if (!branch || branch->outcome != REF_TAKEN || !checkout->top)
        return false;
    bool follows = checkout->outcome == CHECKOUT_FOLLOWS;
    branch->outcome = follows ? REF_TAKEN : REF_BESIDE;
    branch->group = follows ? &checkout->group : NULL;
    return !follows;
}

static bool judge_checkout(struct git *git, struct checkout *checkout, const struct map *host)
{
    const struct ref *head = checkout_head(checkout);
    if (!head || (checkout->removed && !checkout_is_hidden(checkout)))
        return false;
    checkout->host_commit = refs_resolve(host, head->name);
    if (checkout->removed)
        checkout->outcome = CHECKOUT_STILL;
    else if (!checkout_moved(checkout))
        checkout->outcome = checkout->staged ? CHECKOUT_STAGED : CHECKOUT_STILL;
    else
        checkout->outcome = can_follow(git, checkout, host) ? CHECKOUT_FOLLOWS : CHECKOUT_APART;
    bool changed = tie_branch(checkout, repository_target(checkout->repository, head->host));
    return tie_branch(checkout, rebased_branch(checkout)) || changed;
}

struct host_refs judge_repository(struct git *git, struct repository *repository)
{
    struct host_refs host = refs_of_host(git->tools, repository->common);
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        ref->host = map_text(&host.values, ref->name);
        ref->group = NULL;
        ref->outcome =
            ref_is_head(ref) ? REF_AS_IT_IS : outcome_of(git, repository, &host.values, ref);
    }
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < repository->checkout_count; i++)
            again |= judge_checkout(git, repository->checkouts[i], &host.values);
    }
    return host;
}
