#include "update.h"

#include "import.h"

enum { BESIDE_MAX = 100 };

static struct arena *arena_of(const struct updates *updates)
{
    return updates->repository->store->arena;
}

bool update_wants(const struct checkout *checkout)
{
    return checkout->group.selected && !checkout->group.obstacle;
}

static const char *ref_obstacle(const struct updates *updates, const struct ref *ref)
{
    const struct repository *repository = updates->repository;
    const char *lock = arena_printf(arena_of(updates), "%s/%s.lock", repository->common,
                                    ref_is_stash(ref) ? "refs/stash" : ref->name);
    if (repository->obstacle)
        return repository->obstacle;
    if (repository->store->undoes && ref->outcome == REF_BESIDE)
        return "it has moved since, or is checked out";
    if (!repository->store->undoes && text_after(ref->name, "refs/replace/") && !ref->named)
        return arena_printf(arena_of(updates),
                            "it is held back, as it makes git show one object as another; to apply "
                            "it, name %s/%s",
                            store_shown_path(repository->store, repository->common), ref->name);
    if (path_exists(lock))
        return arena_printf(arena_of(updates), "%s exists; let git finish, and apply again", lock);
    return NULL;
}

void update_check(struct updates *updates)
{
    const struct repository *repository = updates->repository;
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        if (ref->selected && ref_changed(ref) && !ref_is_head(ref))
            ref->obstacle = ref_obstacle(updates, ref);
    }
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        if (!update_wants(checkout))
            continue;
        const struct ref *head = checkout_head(checkout);
        const struct ref *branches[] = {repository_target(repository, head->inside),
                                        repository_target(repository, head->host)};
        checkout->group.obstacle = ref_obstacle(updates, head);
        for (size_t j = 0; j < COUNT(branches); j++)
            if (!checkout->group.obstacle && branches[j])
                checkout->group.obstacle = branches[j]->obstacle;
    }
}

static void add(struct updates *updates, const char *name, const char *new, struct ref *ref)
{
    const char *old = map_text(&updates->host.values, name);
    const char *note = ref && *new ? ref->note : map_get(&updates->host.notes, name);
    if (!text_equal(old, new))
        *ARENA_PUSH(arena_of(updates), updates->items, updates->count) =
            (struct update){name, old, new, note, ref};
}

static bool is_free(const struct updates *updates, const char *name)
{
    for (size_t i = 0; i < updates->host.values.count; i++)
        if (judge_clash(updates->host.values.items[i].key, name))
            return false;
    for (size_t i = 0; i < updates->count; i++)
        if (judge_clash(updates->items[i].name, name) || text_equal(updates->items[i].name, name))
            return false;
    return true;
}

/* Gives a commit the name hutch/NAME, or the first like it that loses nothing. */
static const char *add_beside(struct updates *updates, const char *kind, const char *name,
                              const char *id)
{
    struct arena *arena = arena_of(updates);
    char *flat = arena_strdup(arena, name);
    for (char *slash = flat; (slash = strchr(slash, '/'));)
        *slash = '-';
    for (int number = 1; number < 2 * BESIDE_MAX; number++) {
        const char *beside = number < BESIDE_MAX ? arena_printf(arena, "%shutch/%s", kind, name)
                                                 : arena_printf(arena, "%shutch-%s", kind, flat);
        if (number % BESIDE_MAX > 1)
            beside = arena_printf(arena, "%s-%d", beside, number % BESIDE_MAX);
        const char *old = map_text(&updates->host.values, beside);
        bool checked_out = false;
        for (size_t i = 0; i < updates->repository->checkout_count; i++) {
            const struct ref *head = checkout_head(updates->repository->checkouts[i]);
            checked_out |= head && text_equal(text_after(head->host, "ref: "), beside);
        }
        if (text_equal(old, id) || (is_free(updates, beside) && !checked_out &&
                                    (!*old || git_contains(&updates->git, id, old)))) {
            add(updates, beside, id, NULL);
            return beside;
        }
    }
    return NULL;
}

static bool is_taken(const struct ref *ref)
{
    return ref->selected && !ref->obstacle && ref->outcome == REF_TAKEN &&
           !(ref->group && ref->group->obstacle);
}

static void plan_beside(struct updates *updates, struct ref *ref)
{
    ref->beside = NULL;
    if (!ref->selected || ref->obstacle || ref->outcome == REF_AS_IT_IS || is_taken(ref) ||
        !git_is_id(ref->inside) || updates->repository->store->undoes)
        return;
    for (const char *const *kind = LIST("refs/heads/", "refs/tags/"); *kind; kind++)
        if (text_after(ref->name, *kind))
            ref->beside = add_beside(updates, *kind, text_after(ref->name, *kind), ref->inside);
}

struct map update_finals(const struct updates *updates)
{
    struct map changed = {0}, finals = {0};
    for (size_t i = 0; i < updates->count; i++)
        map_add(arena_of(updates), &changed, updates->items[i].name, updates->items[i].new);
    map_sort(&changed);
    struct strings names = map_keys(arena_of(updates), &changed, &updates->host.values);
    for (size_t i = 0; i < names.count; i++) {
        const char *value = map_get(&changed, names.items[i]);
        map_add(arena_of(updates), &finals, names.items[i],
                value ? value : map_get(&updates->host.values, names.items[i]));
    }
    return finals;
}

/* Those of the objects that no ref leads to after the updates; all of them if git cannot tell. */
static struct strings unreachable(struct updates *updates, const struct strings *ids)
{
    auto_buffer struct buffer input = {0};
    struct strings found = {0};
    for (size_t i = 0; i < ids->count; i++)
        if (git_is_id(ids->items[i]))
            buffer_printf(&input, "%s\n", ids->items[i]);
    if (input.size == 0)
        return found;
    struct map finals = update_finals(updates);
    import_exclude(&input, &finals);
    const char *listed = git_text(
        &updates->git,
        LIST("rev-list", "--objects", "--filter=tree:0", "--no-object-names", "--stdin"), &input);
    for (size_t i = 0; i < ids->count; i++)
        if (git_is_id(ids->items[i]) && (!listed || strstr(listed, ids->items[i])) &&
            !list_has(strings_list(&found), ids->items[i]))
            strings_add(arena_of(updates), &found, ids->items[i]);
    return found;
}

/* A HEAD that stays behind may be on no branch. */
static void keep_tip(struct updates *updates, const struct checkout *checkout)
{
    if (!checkout->group.selected || !checkout_moved(checkout) || updates->repository->obstacle ||
        (checkout->outcome == CHECKOUT_FOLLOWS && !checkout->group.obstacle))
        return;
    struct strings tip = {0};
    strings_add(arena_of(updates), &tip, checkout_tip(checkout));
    if (unreachable(updates, &tip).count > 0)
        checkout_head(checkout)->beside =
            add_beside(updates, "refs/heads/", "detached", tip.items[0]);
}

static void keep_replaced(struct updates *updates)
{
    const struct repository *repository = updates->repository;
    struct strings ids = {0};
    for (size_t i = 0; i < updates->count; i++)
        strings_add(arena_of(updates), &ids, updates->items[i].old);
    for (const struct ref *ref = repository->refs; ref < repository->refs + repository->ref_count;
         ref++)
        if (ref->selected && !ref->obstacle && ref->outcome == REF_BESIDE && !ref->beside)
            strings_add(arena_of(updates), &ids, ref->inside);
    for (size_t i = 0; i < repository->checkout_count; i++) {
        const struct ref *head = checkout_head(repository->checkouts[i]);
        if (head && head->selected && repository->checkouts[i]->removed && git_is_id(head->host))
            add(updates, arena_printf(arena_of(updates), REPLACED_REFS "%s", head->host),
                head->host, NULL);
    }
    ids = unreachable(updates, &ids);
    for (size_t i = 0; i < ids.count; i++)
        add(updates, arena_printf(arena_of(updates), REPLACED_REFS "%s", ids.items[i]),
            ids.items[i], NULL);
    updates->replaced = ids.count;
}

/* An earlier apply put the commit there, while the branch could not move. */
static void drop_beside(struct updates *updates, const struct ref *ref)
{
    const char *name = text_after(ref->name, "refs/heads/");
    const char *beside = name ? arena_printf(arena_of(updates), "refs/heads/hutch/%s", name) : NULL;
    if (!name || !ref->group || !is_taken(ref) || !*ref->inside || !is_free(updates, beside) ||
        !text_equal(map_get(&updates->host.values, beside), ref->inside))
        return;
    for (size_t i = 0; i < updates->host.values.count; i++)
        if (text_equal(text_after(updates->host.values.items[i].value, "ref: "), beside))
            return;
    add(updates, beside, "", NULL);
}

void update_plan(struct updates *updates)
{
    const struct repository *repository = updates->repository;
    updates->items = NULL;
    updates->count = 0;
    for (size_t i = 0; i < repository->ref_count; i++)
        if (is_taken(&repository->refs[i]))
            add(updates, repository->refs[i].name, repository->refs[i].inside,
                &repository->refs[i]);
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct ref *head = checkout_head(repository->checkouts[i]);
        if (update_wants(repository->checkouts[i]) &&
            repository->checkouts[i]->outcome == CHECKOUT_FOLLOWS)
            add(updates, head->name, head->inside, head);
    }
    if (repository->store->undoes)
        return;
    for (size_t i = 0; i < repository->ref_count; i++) {
        plan_beside(updates, &repository->refs[i]);
        drop_beside(updates, &repository->refs[i]);
    }
    for (size_t i = 0; i < repository->checkout_count; i++)
        keep_tip(updates, repository->checkouts[i]);
    keep_replaced(updates);
}
