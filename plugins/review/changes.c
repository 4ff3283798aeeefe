#include "changes.h"

#include "config.h"
#include "observe.h"
#include "origin.h"
#include "rename.h"
#include "survey.h"

void changes_add(struct changes *changes, struct scan *scan)
{
    struct arena *arena = changes->tools->arena;
    *ARENA_PUSH(arena, changes->scans, changes->scan_count) = scan;
    for (size_t i = 0; i < scan->count; i++)
        *ARENA_PUSH(arena, changes->entries, changes->count) = scan->entries[i];
    for (size_t i = 0; i < scan->store->repository_count; i++) {
        struct repository *repository = scan->store->repositories[i];
        if (repository->missing)
            continue;
        repository->scan = scan;
        *ARENA_PUSH(arena, changes->repositories, changes->repository_count) = repository;
        for (size_t j = 0; j < repository->checkout_count; j++)
            *ARENA_PUSH(arena, changes->checkouts, changes->checkout_count) =
                repository->checkouts[j];
    }
}

void changes_examine(const struct changes *changes)
{
    for (size_t i = 0; i < changes->scan_count; i++) {
        for (size_t j = 0; j < changes->scan_count; j++)
            if (i != j)
                survey_checkouts(changes->scans[i], changes->scans[j]);
        rename_find(changes->scans[i]);
    }
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        entry->swap = entry->parent ? entry->parent->swap : NULL;
        if (!entry->swap && entry->old && entry->new &&S_ISDIR(entry->old) != S_ISDIR(entry->new))
            entry->swap = entry;
        config_release(entry);
        origin_merge_kept(entry);
    }
}

static bool select_entries(const struct scan *scan, const char *path, bool force)
{
    const char *inner = path_within(path, scan->store->folder);
    bool whole = path_within(scan->store->folder, path) != NULL, found = false;
    for (size_t i = 0; (inner || whole) && i < scan->count; i++) {
        struct entry *entry = scan->entries[i];
        const char *rest = whole ? entry->path : path_within(entry->path, inner);
        entry->selected |= rest != NULL;
        entry->forced |= rest && force;
        entry->named |= text_equal(rest, "");
        found |= rest && entry_pending(entry);
    }
    return found;
}

static bool select_refs(const struct repository *repository, const char *path)
{
    bool found = false;
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        const char *name = ref_is_stash(ref) ? "refs/stash" : ref->name;
        const char *rest =
            path_within(path_join(repository->store->arena, repository->common, name), path);
        ref->selected |= rest != NULL;
        ref->named |= text_equal(rest, "");
        found |= rest && ref_changed(ref);
    }
    return found;
}

static bool select_checkout(struct checkout *checkout, const char *path, bool force)
{
    const struct ref *head = checkout_head(checkout);
    if (!head || !checkout_changed(checkout))
        return false;
    struct ref *branches[] = {repository_target(checkout->repository, head->inside),
                              repository_target(checkout->repository, head->base)};
    bool index = path_within(checkout_host_file(checkout, "index"), path) != NULL;
    bool found = index || head->selected || (checkout->top && path_within(checkout->top, path));
    for (size_t i = 0; i < COUNT(branches); i++)
        found |= branches[i] && branches[i]->selected && ref_changed(branches[i]);
    for (size_t i = 0; i < COUNT(branches); i++)
        if (found && branches[i])
            branches[i]->selected = true;
    checkout->group.selected |= found;
    checkout->index_forced |= index && force;
    return found;
}

bool changes_select(const struct changes *changes, const char *path, bool force)
{
    bool found = false;
    for (size_t i = 0; i < changes->scan_count; i++)
        found |= select_entries(changes->scans[i], path, force);
    for (size_t i = 0; i < changes->repository_count; i++)
        found |= select_refs(changes->repositories[i], path);
    for (size_t i = 0; i < changes->checkout_count; i++)
        found |= select_checkout(changes->checkouts[i], path, force);
    return found;
}

const char *changes_ref_path(const struct changes *changes, const char *name)
{
    struct arena *arena = changes->tools->arena;
    for (size_t i = 0; i < changes->repository_count; i++) {
        const struct repository *repository = changes->repositories[i];
        for (const char *const *start = LIST("", "refs/heads/", "refs/tags/", "refs/remotes/");
             *start; start++) {
            const struct ref *ref =
                repository_ref(repository, arena_printf(arena, "%s%s", *start, name));
            if (ref && ref_changed(ref))
                return path_join(arena, repository->common, ref->name);
        }
    }
    return NULL;
}

bool entry_chosen(const struct entry *entry)
{
    return entry->selected && entry_pending(entry) && !entry->obstacle && !entry->carried;
}
